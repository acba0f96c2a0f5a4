// Names a stored answer by all that it depends on, so that one which is on disk is right.
import type { SealedFile } from '../../lib/lake/answers/contents.js';
import type { Table } from '../../lib/lake/table.js';
import { digest } from '../../lib/util/basics.js';
import { VERSION } from '../../lib/util/package.js';
import type { Scope } from './analysis.js';

type Tables = Omit<Scope<unknown>, 'options'>;

/** The tables that an analysis reads, in the order of its manifest's inputs. */
export const tablesOf = ({ table, also = [], exclusions }: Omit<Tables, 'collection'>): Table[] => [
  table,
  ...also,
  ...(exclusions ? [exclusions] : []),
];

/**
 * The folder of an analysis's answers for every state of the same rows. An answer that also reads other tables is no
 * earlier state of one that does not, and must not be pruned as such. Answers of earlier releases lie here too.
 */
export const scopeId = (analysis: string, { table, collection, also = [] }: Tables): string =>
  `${analysis}/${digest(table.name, collection, ...also.map((other) => other.name))}`;

export const answerId = (
  { name, version }: { name: string; version: number },
  scope: Scope<unknown>,
  inputs: SealedFile[],
): string => [scopeId(name, scope), digest(inputs), digest(VERSION, version, scope.options)].join('/');
