import { UserError } from '../../util/errors.js';
import type { Sql } from '../db/duckdb.js';
import { scan } from '../db/sql.js';
import type { Lake } from '../lake.js';
import { filesOf, type MergedTable } from '../table.js';

/** Refuses rows of more than one kind in a collection: of these `kinds`, in these staged `files`, and stored. */
export async function refuseMixedKinds(
  lake: Lake,
  sql: Sql,
  table: MergedTable,
  collection: string,
  { kinds = [], files = [] }: { kinds?: string[]; files?: string[] },
): Promise<void> {
  if (!table.kind) return;
  const rows = [...filesOf(lake, table, collection).slice(0, 1), ...files];
  const found =
    rows.length > 0
      ? await sql.all<{ kind: string }>(`SELECT DISTINCT ${table.kind.of} AS kind FROM ${scan(rows)}`)
      : [];
  if (new Set([...kinds, ...found.map((row) => row.kind)]).size > 1)
    throw new UserError(table.kind.message(collection));
}
