import { rowsOf } from '../../lib/lake/db/query.js';
import { RowBuffer } from '../../lib/lake/db/rows.js';
import type { Lake } from '../../lib/lake/lake.js';
import { assertFilled } from '../analysis/collection.js';
import { withPeak, type Preview } from '../preview.js';
import { itemsTable, usersTable } from './table.js';
import { BATCH_NAMES } from './users-batch.js';
import { partsOf, readNames, type UsersOptions } from './users-files.js';

const BYTES_PER_USER = 150;

export function previewUsers(lake: Lake, { requestsPerHour, ...flags }: UsersOptions): Promise<Preview> {
  const { wantsNames, wantsData } = partsOf(flags);
  return lake.sql(async (sql) => {
    let names = `SELECT DISTINCT author AS username FROM ${rowsOf(lake, itemsTable)} WHERE author IS NOT NULL`;
    if (!wantsNames) {
      const listed = await RowBuffer.create(sql, 'listed', { username: 'text' });
      for (const username of (await readNames(lake)).names) listed.add({ username });
      names = listed.query();
    } else {
      assertFilled(lake, itemsTable, 'hnBackfill');
    }
    const [counts] = await sql.all<{ all: number; stored: number }>(`
      SELECT count(*) AS "all", count(fetched_at) AS stored FROM (${names}) LEFT JOIN ${rowsOf(lake, usersTable)} USING (username)`);
    const { all, stored } = counts!;
    const requests = wantsData ? all - stored : 0;
    return {
      units: { total: Math.ceil(requests / BATCH_NAMES), done: 0 },
      work: [`${all} names, ${stored} of them stored`],
      ...withPeak(requests * BYTES_PER_USER),
      requests,
      hours: requests / requestsPerHour,
    };
  });
}
