// A load checks its rows against the table in one activity and writes them in others. These notes tell it when another
// load has written to the same site or wiki in between, so that the checks must be repeated.
import { randomUUID } from 'node:crypto';
import { readJson, remove, writeJson } from '../files.js';
import type { Lake } from '../lake.js';

interface LastWrite {
  writer: string;
  /** It differs from write to write. */
  id: string;
}

const pathOf = (lake: Lake, table: string, collection: string): string =>
  lake.path('_work', 'last-writes', table, `${collection}.json`);

export const lastWrite = (lake: Lake, table: string, collection: string): LastWrite | undefined =>
  readJson(pathOf(lake, table, collection));

export const noteWrite = (lake: Lake, table: string, collection: string, writer: string): Promise<void> =>
  writeJson(pathOf(lake, table, collection), { writer, id: randomUUID() } satisfies LastWrite);

export const forgetWrites = (lake: Lake, table: string, collection: string): Promise<void> =>
  remove(pathOf(lake, table, collection));
