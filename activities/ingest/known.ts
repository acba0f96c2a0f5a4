// The inputs that a lake has receipts of.
import { statSync } from 'node:fs';
import { isDownload } from '../lake/downloads.js';
import { remove, soundJson } from '../lake/files.js';
import type { Lake } from '../lake/lake.js';
import { receiptFolders, receiptPath } from '../lake/receipts.js';
import { removeRejects } from '../lake/rejects.js';
import { stagingPath } from '../lake/staging.js';
import type { MergedTable } from '../lake/table.js';
import { dateInName, dateOf, type InputDate } from './as-of.js';
import type { PlannedFile } from './input.js';
import type { Loaded } from './loaded.js';
import { isSizing } from './sizing.js';

export interface KnownInput {
  table: MergedTable;
  file: PlannedFile;
  /** Absent until all of it is published. */
  loaded?: Loaded;
}

/** Format 1 recorded no date. It gave a download a made-up modification time, so the receipt's own stands in. */
function fromFormat1(lake: Lake, table: MergedTable, file: PlannedFile): PlannedFile {
  const date: InputDate = isDownload(lake, file.path)
    ? (dateInName(file, file.origin) ?? {
        asOf: Math.floor(
          statSync(receiptPath(lake, table, `${file.id}/input`), { throwIfNoEntry: false })?.mtimeMs ?? 0,
        ),
        datedBy: 'download',
      })
    : dateOf(lake, file, file.origin);
  return { ...file, ...date, version: 1, reading: file.id };
}

/** Every input with a record in these tables, and with `withSizing` the passes that sized solid archives too. */
export function knownInputs(lake: Lake, tables: MergedTable[], withSizing = false): KnownInput[] {
  return tables.flatMap((table) =>
    receiptFolders(lake, table).flatMap((id) => {
      const loaded = soundJson<Loaded>(receiptPath(lake, table, `${id}/loaded`));
      const file = soundJson<PlannedFile>(receiptPath(lake, table, `${id}/input`)) ?? loaded?.file;
      if (file?.id !== id || !file.layout || (isSizing(file) && !withSizing)) return [];
      return { table, loaded, file: file.datedBy ? file : fromFormat1(lake, table, file) };
    }),
  );
}

/** Removes all that is left of an input once its rows are gone. Its receipts go last, since they lead to the rest. */
export async function removeInput(lake: Lake, table: MergedTable, id: string): Promise<void> {
  await removeRejects(lake, table, id);
  await remove(stagingPath(lake, table, id));
  await remove(lake.path('_receipts', table.name, id));
}
