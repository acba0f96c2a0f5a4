import { scan } from '../../lib/lake/db/sql.js';
import type { Lake } from '../../lib/lake/lake.js';
import { filesOf } from '../../lib/lake/table.js';
import { unpublishedUnits } from '../../lib/lake/write/ledger.js';
import { receiptFolders, receiptsIn } from '../../lib/lake/write/receipts.js';
import { readReceipts } from '../../lib/lake/write/standalone.js';
import { sum } from '../../lib/util/basics.js';
import { subtract, union, type TimeRange } from '../../lib/util/ranges.js';
import { INDEX_LAG_SECONDS, openGaps, trusted, type ItemsReceipt, type ListedGap } from './coverage.js';
import { itemsTable } from './table.js';

/** What the table holds from one API. */
export interface Coverage {
  apiUrl: string;
  /** Complete as indexed, but for `gaps`. */
  ranges: TimeRange[];
  /** Between those ranges. */
  missing: TimeRange[];
  /** Fetched so soon that the index may still have lacked items. */
  notFinal: TimeRange[];
  gaps: ListedGap[];
  /** Hits that could not be read, which are in the rejects table. */
  rejected: number;
  /** The ids from the first to the last item of each range, and how many of them have no row. */
  ids: { expected: number; absent: number; absentShare: number };
}

async function countIds(lake: Lake, ranges: TimeRange[]): Promise<Coverage['ids']> {
  const files = filesOf(lake, itemsTable);
  if (files.length === 0) return { expected: 0, absent: 0, absentShare: 0 };
  const times = ranges.map(({ from, to }) => `(${from}, ${to})`).join(', ');
  // A few old ids carry recent times, so the least id of a range could be years away from the rest.
  const [counts] = await lake.sql((sql) =>
    sql.all<{ expected: number; present: number }>(`
      WITH items AS NOT MATERIALIZED (SELECT id, created_at_i FROM ${scan(files)}),
      edges AS (
        SELECT arg_min(id, (created_at_i::HUGEINT << 40) + id) AS low, arg_max(id, (created_at_i::HUGEINT << 40) + id) AS high
        FROM items JOIN (VALUES ${times}) AS times(since, until) ON created_at_i BETWEEN since AND until
        GROUP BY since HAVING low <= high)
      SELECT coalesce(sum(high - low + 1), 0) AS expected,
        (SELECT count(*) FROM items JOIN edges ON id BETWEEN low AND high) AS present
      FROM edges`),
  );
  const { expected, present } = counts!;
  return { expected, absent: expected - present, absentShare: expected && (expected - present) / expected };
}

/** Counts only what is published: a range is covered once its rows are in the table. */
export async function coverageOf(lake: Lake): Promise<Coverage[]> {
  const all: Coverage[] = [];
  for (const folder of receiptFolders(lake, itemsTable)) {
    const written = readReceipts<ItemsReceipt>(lake, itemsTable, receiptsIn(lake, itemsTable, folder));
    const unpublished = new Set(await unpublishedUnits(lake, itemsTable, written));
    const receipts = written.filter((receipt) => !unpublished.has(receipt));
    const ranges = union(receipts);
    if (ranges.length === 0) continue;
    all.push({
      apiUrl: receipts[0]!.apiUrl,
      ranges,
      missing: subtract([{ from: ranges[0]!.from, to: ranges.at(-1)!.to }], ranges),
      notFinal: subtract(ranges, trusted(receipts, { lagSeconds: INDEX_LAG_SECONDS })),
      gaps: openGaps(receipts, ranges),
      rejected: sum(receipts.map(({ rejected }) => rejected)),
      ids: await countIds(lake, ranges),
    });
  }
  return all;
}
