import { existsSync } from 'node:fs';
import { sum } from '../io/sum.js';
import type { Sql } from './duckdb.js';
import { fenced } from './fence.js';
import { damagedFile, writeParquet } from './files.js';
import type { Lake } from './lake.js';
import { holds, readLedgers } from './ledger.js';
import { hasBrokenSeal } from './seal.js';
import { inKeyOrder } from './sorted.js';
import { identifier, identifiers, scan } from './sql.js';
import type { StagedUnit } from './staging.js';
import { allColumns, spanning, tableFile, type MergedTable } from './table.js';

/** Staged rows, each with a number of its own. */
export const numbered = (files: string[]): string =>
  `(SELECT *, (file_index::BIGINT << 32) + file_row_number AS _row FROM ${scan(files)})`;

/** Rewrites one partition with the rows that `units` staged for it, which `incoming` holds, one row a key. */
export function mergePartition(
  lake: Lake,
  sql: Sql,
  table: MergedTable,
  { partition, units, incoming }: { partition: string; units: StagedUnit[]; incoming: string },
): Promise<void> {
  const path = tableFile(lake, table, partition);
  const columns = identifiers(Object.keys(allColumns(table)));

  return fenced(lake, `${table.name}/${partition}`, async (draftFolder) => {
    const ledger = (await readLedgers(sql, [path])).get(path) ?? {};
    if (units.every((unit) => holds(ledger, unit))) return;
    // Damaged rows would otherwise pass into a file with a good seal.
    if (existsSync(path) && (await hasBrokenSeal(path))) throw damagedFile(path);

    const stored = `SELECT *, NULL AS _input, file_row_number - (1::BIGINT << 62) AS _row FROM ${scan([path])}`;
    const staged = `SELECT ${columns}, _input, _row FROM ${incoming} WHERE ${spanning(table, [partition])}`;
    const sources = (existsSync(path) ? [stored, staged] : [staged]).map((query) => `(${query})`);
    const candidates = `(${sources.join(' UNION ALL ')})`;

    const inOrder = await tallyIfInOrder(sql, table, candidates);
    const tallies = inOrder ?? (await tally(sql, table, candidates));
    for (const unit of units) {
      const entry = (ledger[unit.input] ??= { through: 0, written: 0 });
      entry.through = Math.max(entry.through, unit.index + 1);
    }
    for (const { input, keys } of tallies)
      if (input) (ledger[input] ??= { through: 0, written: 0 }).written += keys;

    const write = async (query: string): Promise<void> =>
      void (await writeParquet(lake, sql, query, path, {
        footer: ledger,
        rowGroupRows: table.rowGroupRows,
        draftFolder,
      }));
    if (inOrder) return write(`SELECT ${columns} FROM ${candidates}`);
    const unsorted = {
      rows: tallies.some(({ repeated }) => repeated > 0) ? await settle(sql, table, candidates) : candidates,
      count: sum(tallies.map(({ keys }) => keys)),
      columns,
      key: table.key,
      sources,
      memoryMb: lake.limits.memoryMb,
      folder: draftFolder,
    };
    await inKeyOrder(sql, unsorted, write);
  });
}

/** The keys that one input brought, or with no input, those already stored. */
interface Tally {
  input: string | null;
  keys: number;
  repeated: number;
}

/** Dumps mostly come with rising keys. Those cannot collide and need no sort, which one light pass shows. */
async function tallyIfInOrder(
  sql: Sql,
  { key }: MergedTable,
  candidates: string,
): Promise<Tally[] | undefined> {
  const rises = key
    .map(identifier)
    .reduceRight(
      (rest, column) =>
        `${column} > lag(${column}) OVER () OR ${column} = lag(${column}) OVER () AND (${rest})`,
      'false',
    );
  const tallies = await sql.all<Tally & { falls: number }>(`
    SELECT input, count(*) AS keys, 0 AS repeated, count(*) FILTER (NOT rises) AS falls
    FROM (SELECT _input AS input, ${rises} AS rises FROM ${candidates}) GROUP BY input`);
  return tallies.every(({ falls }) => falls === 0) ? tallies : undefined;
}

const tally = (sql: Sql, { key }: MergedTable, candidates: string): Promise<Tally[]> =>
  sql.all(`
    SELECT input, count(*) AS keys, count_if(copies > 1) AS repeated
    FROM (
      SELECT count(*) AS copies, if(count(_input) = count(*), min(_input), NULL) AS input
      FROM ${candidates} GROUP BY ${identifiers(key)})
    GROUP BY input`);

/** SQL for one row a key. Only a few narrow values of the contested rows are sorted, never the rows themselves. */
async function settle(sql: Sql, table: MergedTable, candidates: string): Promise<string> {
  const key = identifiers(table.key);
  const columns = Object.keys(table.columns).map(identifier);
  const filled = columns.map((column) => `(${column} IS NULL)::INT`).join(' + ');
  // The last two terms make the order total, so that the order of inputs never shows in the result.
  const winner = (preference: string[]): string =>
    `first(_row) OVER (PARTITION BY ${key} ORDER BY ${preference.join(', ')}, ${filled}, hash(${columns.join(', ')}), _row)`;
  await sql.run(`
    CREATE OR REPLACE TEMP TABLE contest AS
    SELECT _row, ${winner(table.preference)} AS _winner, ${table.best ? winner(table.best.preference) : '_winner'} AS _best
    FROM ${candidates} SEMI JOIN (SELECT ${key} FROM ${candidates} GROUP BY ALL HAVING count(*) > 1) USING (${key})`);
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
