import { basename } from 'node:path';
import type { Loaded } from '../ingest/loaded.js';
import type { Lake } from '../lake/lake.js';
import { readReceipt, receiptFolders } from '../lake/receipts.js';
import { postsTable } from './table.js';

/** The Data Explorer ends every result here, and its CSV has no sign of that. */
const EXPLORER_LIMIT = 50_000;

const isCut = ({ file, totals }: Loaded): boolean =>
  file.layout.format === 'csv' && totals.rows + totals.rejected === EXPLORER_LIMIT;

/** A note for each loaded export of the site that looks cut. Files are named without folders, as reports are shared. */
export function cutExportNotes(lake: Lake, site: string): string[] {
  const names = receiptFolders(lake, postsTable)
    .flatMap((id) => readReceipt<Loaded>(lake, postsTable, `${id}/loaded`) ?? [])
    .filter((loaded) => loaded.file.layout.collection === site && isCut(loaded))
    .map(({ file }) => basename(file.name));
  return [...new Set(names)]
    .sort()
    .map(
      (name) =>
        `${name} has exactly 50,000 records, the most that the Data Explorer returns, so it was almost surely cut ` +
        `and answers about ${site} may lack posts. Export again in smaller pages by Id, as docs/stack-exchange.md ` +
        'shows, load those, and take this file out with threadmill forget.',
    );
}
