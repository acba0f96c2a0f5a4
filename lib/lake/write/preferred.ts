// Which row wins in a table that is fetched from an API: a whole row, by the table's own order.
import type { Sql } from '../db/duckdb.js';
import { identifier, identifiers } from '../db/sql.js';
import type { MergedTable } from '../table.js';
import { repeatedKeys } from './claims.js';

/** SQL for one row a key. Only a few narrow values of the contested rows are sorted, never the rows themselves. */
export async function preferredRows(sql: Sql, table: MergedTable, candidates: string): Promise<string> {
  const key = identifiers(table.key);
  const columns = Object.keys(table.columns).map(identifier);
  const filled = columns.map((column) => `(${column} IS NULL)::INT`).join(' + ');
  // The last two terms make the order total, so that the order of inputs never shows in the result.
  const winner = (preference: string[]): string =>
    `first(_row) OVER (PARTITION BY ${key} ORDER BY ${preference.join(', ')}, ${filled}, md5(concat_ws(chr(31), ${columns.join(', ')})), _row)`;
  await sql.run(`
    CREATE OR REPLACE TEMP TABLE contest AS
    SELECT _row, ${winner(table.preference!)} AS _winner, ${table.best ? winner(table.best.preference) : '_winner'} AS _best
    FROM ${candidates} SEMI JOIN (${repeatedKeys(table, candidates)}) USING (${key})`);
  const winners = `(FROM ${candidates} ANTI JOIN (FROM contest WHERE _row <> _winner) USING (_row))`;
  if (!table.best) return winners;

  const best = table.best.columns.map(identifier);
  await sql.run(`
    CREATE OR REPLACE TEMP TABLE donors AS SELECT _winner, ${best.join(', ')}
    FROM ${candidates} JOIN (FROM contest WHERE _row = _best AND _row <> _winner) USING (_row)`);
  const replaced = best.map(
    (column) => `if(donors._winner IS NULL, own.${column}, donors.${column}) AS ${column}`,
  );
  return `(SELECT own.* REPLACE (${replaced.join(', ')}) FROM ${winners} AS own LEFT JOIN donors ON own._row = donors._winner)`;
}
