import { InvalidArgumentError, type Command } from 'commander';
import { shellWord } from './terminal.js';

export const DEFAULT_LAKE = 'data/lake';

export interface LakeFlags {
  dataPath: string;
}

export interface ClusterFlags {
  address?: string;
  namespace?: string;
}

/** An unset shell variable must not pass for the working folder, or for no flag at all. */
export function notEmpty(value: string): string {
  if (value === '') throw new InvalidArgumentError('It is empty.');
  return value;
}

export const withLake = (command: Command): Command =>
  command.option('--data-path <dir>', "the lake's folder", notEmpty, DEFAULT_LAKE);

export const withCluster = (command: Command): Command =>
  command
    .option('--address <host:port>', 'use this Temporal cluster (default: TEMPORAL_ADDRESS)', notEmpty)
    .option(
      '--namespace <name>',
      "the cluster's namespace (default: TEMPORAL_NAMESPACE, else default)",
      notEmpty,
    );

export const withRaw = (command: Command): Command =>
  command.option('--raw', 'in CSV, leave text that a spreadsheet would run as a formula as it is');

/** The flag to repeat in a suggested command. */
export const lakeFlag = (dataPath: string): string =>
  dataPath === DEFAULT_LAKE ? '' : ` --data-path ${shellWord(dataPath)}`;
