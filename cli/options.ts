import { Option, type Command } from 'commander';
import { shellWord } from './terminal.js';

export const DEFAULT_LAKE = 'data/lake';

export interface LakeFlags {
  dataPath: string;
}

export interface ClusterFlags {
  address?: string;
  namespace?: string;
}

export const withLake = (command: Command): Command =>
  command.addOption(new Option('--data-path <dir>', "the lake's folder").default(DEFAULT_LAKE));

export const withCluster = (command: Command): Command =>
  command
    .option('--address <host:port>', 'use this Temporal cluster (default: TEMPORAL_ADDRESS)')
    .option('--namespace <name>', "the cluster's namespace (default: TEMPORAL_NAMESPACE, else default)");

export const withRaw = (command: Command): Command =>
  command.option('--raw', 'in CSV, leave text that a spreadsheet would run as a formula as it is');

/** The flag to repeat in a suggested command. */
export const lakeFlag = (dataPath: string): string =>
  dataPath === DEFAULT_LAKE ? '' : ` --data-path ${shellWord(dataPath)}`;
