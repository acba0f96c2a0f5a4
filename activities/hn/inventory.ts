import type { Lake } from '../../lib/lake/lake.js';
import type { ConfirmedUnit } from '../../lib/lake/write/publish.js';
import { receiptFolders, receiptsIn } from '../../lib/lake/write/receipts.js';
import { readReceipts } from '../../lib/lake/write/standalone.js';
import type { ApiOptions } from './api.js';
import { itemsTable, usersTable } from './table.js';

/** All that one API has given to one table. A row counts each time that it was fetched. */
export interface Fetches {
  apiUrl: string;
  table: string;
  lastMs: number;
  rows: number;
}

/** The name of every unit ends in the time when it was fetched. */
const fetchTime = ({ stem }: ConfirmedUnit): number => Number(/\d+$/.exec(stem)?.[0]);

export const fetchesOf = (lake: Lake): Fetches[] =>
  [itemsTable, usersTable].flatMap((table) => {
    const stems = receiptFolders(lake, table).flatMap((folder) => receiptsIn(lake, table, folder));
    const byApi = new Map<string, Fetches>();
    for (const receipt of readReceipts<ConfirmedUnit & ApiOptions>(lake, table, stems)) {
      const { apiUrl } = receipt;
      const { lastMs = 0, rows = 0 } = byApi.get(apiUrl) ?? {};
      byApi.set(apiUrl, {
        apiUrl,
        table: table.name,
        lastMs: Math.max(lastMs, fetchTime(receipt)),
        rows: rows + receipt.rows,
      });
    }
    return [...byApi.values()];
  });
