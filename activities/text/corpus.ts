import type { Period } from '../analysis/population.js';
import type { Lake } from '../lake/lake.js';
import type { Table } from '../lake/table.js';

/** How a source's rows become documents, one a user. */
export interface Corpus {
  table: Table;
  /** What a row is called. */
  noun: string;
  collection(lake: Lake, input: { site?: string; wiki?: string }): string;
  /** SQL for the rows that count, with the added columns `_user`, `_weight` and `_time`. */
  select(rows: string, period: Period): string;
  /** The text columns that `text` needs. */
  textColumns: string[];
  /** A row's text without markup. */
  text(values: (string | null)[]): string;
  /** A table of users, with `id` and `display_name`, where the key is not itself a name. */
  users?: Table;
}
