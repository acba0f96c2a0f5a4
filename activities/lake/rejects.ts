import { join } from 'node:path';
import { namesIn, remove } from './files.js';
import type { Lake } from './lake.js';
import { tableFile, type Columns, type Table } from './table.js';

/** A reject as a unit knows it: its position counts from the unit's start. */
export const REJECTS_STAGED = { position: 'integer', reason: 'text', record: 'text' } satisfies Columns;

export const rejectsTable: Table = {
  name: 'rejects',
  columns: { table_name: 'text', input: 'text', input_id: 'text', ...REJECTS_STAGED },
};

/** Each unit's rejects are a file of their own, so they need no merge. */
export const rejectsFile = (lake: Lake, table: Table, unit: { input: string; index: number }): string =>
  tableFile(lake, rejectsTable, `${table.name}/${unit.input}-${unit.index}`);

export function rejectsOf(lake: Lake, table: Table, input: string): string[] {
  const folder = lake.path(rejectsTable.name, table.name);
  return namesIn(folder).flatMap((name) => (name.startsWith(`${input}-`) ? join(folder, name) : []));
}

export async function removeRejects(lake: Lake, table: Table, input: string): Promise<void> {
  for (const file of rejectsOf(lake, table, input)) await remove(file);
}
