// The files of merged tables and of rejects, each by itself.
import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { withSnapshot } from '../../lib/lake/answers/checks.js';
import { identifier, scan } from '../../lib/lake/db/sql.js';
import type { Lake } from '../../lib/lake/lake.js';
import { ONLY_PARTITION, partitionName, spanning, type MergedTable } from '../../lib/lake/table.js';
import { rejectsTable } from '../../lib/lake/write/rejects.js';
import { sum } from '../../lib/util/basics.js';
import { errorCode } from '../../lib/util/errors.js';
import { damaged, type Outcome } from './findings.js';
import { Damage, readSound } from './footer.js';
import { mergedTable, mergedTables } from './tables.js';

export const STRAY =
  'It is a stray file: the lake writes none of this name, yet readers of the table take its rows.';

interface Role {
  table: MergedTable;
  /** Gives the number of rows, or throws Damage. */
  check(file: string): Promise<number>;
}

export function isPartition(table: MergedTable, name: string): boolean {
  if (!table.partitionOf) return name === ONLY_PARTITION;
  const [, collection = '', from] = /^(?:([^/]+)\/)?(\d+)-\d+$/.exec(name) ?? [];
  const isPlaced = from !== undefined && (collection !== '') === (table.collection !== undefined);
  return isPlaced && name === partitionName(collection, table.partitionOf(Number(from)));
}

async function checkPartition(lake: Lake, table: MergedTable, name: string, file: string): Promise<number> {
  const { rows, ledger } = await readSound(file, table);
  if (!ledger) throw new Damage('Its footer has no ledger.');
  const written = sum(Object.values(ledger).map((entry) => entry.written));
  if (rows !== written) throw new Damage(`Its row count is ${rows}, and its ledger says ${written}.`);

  const key = table.key.map(identifier);
  const belongs = [spanning(table, [name]), ...key.map((column) => `${column} IS NOT NULL`)];
  const keyText = `concat_ws(', ', ${key.join(', ')}) AS key`;
  // A partition is sorted by key, so comparing neighbours finds repeats in constant memory.
  const [wrong] = await lake.sql((sql) =>
    sql.all<{ key: string; belongs: boolean; isRepeat: boolean }>(`
      SELECT ${keyText}, belongs, own = before AS isRepeat FROM (
        SELECT ${key.join(', ')}, coalesce(${belongs.join(' AND ')}, false) AS belongs,
          [${key.join(', ')}] AS own, lag(own) OVER () AS before
        FROM ${scan([file])})
      WHERE NOT belongs OR own <= before LIMIT 1`),
  );
  if (!wrong) return rows;
  const how = !wrong.belongs
    ? 'belongs in another partition'
    : wrong.isRepeat
      ? 'is repeated'
      : 'is out of order';
  throw new Damage(`The key ${wrong.key} ${how}.`);
}

function partitionRole(lake: Lake, table: MergedTable, name: string): Role | undefined {
  return isPartition(table, name)
    ? { table, check: (file) => checkPartition(lake, table, name, file) }
    : undefined;
}

function rejectsRole(name: string): Role | undefined {
  const [, tableName, input, index] = /^(.+)\/([\da-f]+)-(\d+)$/.exec(name) ?? [];
  const table = mergedTables.find((each) => each.name === tableName);
  async function check(file: string): Promise<number> {
    const { rows, record } = await readSound(file, rejectsTable);
    if (!isDeepStrictEqual(record, { input, index: Number(index) }))
      throw new Damage('It holds the rejects of another unit.');
    return rows;
  }
  return table && { table, check };
}

export async function checkFile(lake: Lake, tableName: string, path: string): Promise<Outcome> {
  const name = path.slice(tableName.length + 1, -'.parquet'.length);
  const role =
    tableName === rejectsTable.name ? rejectsRole(name) : partitionRole(lake, mergedTable(tableName), name);
  if (!role) return { findings: [damaged(path, STRAY)], checked: { files: 1 } };
  try {
    const stats = statSync(lake.path(path));
    if (!stats.isFile()) throw new Damage('It is not a file.');
    const rows = await withSnapshot(lake, lake.path(path), role.check);
    return { findings: [], checked: { files: 1, bytes: stats.size, rows } };
  } catch (error) {
    // The receipts tell whether a file that has just gone is missed.
    if (errorCode(error) === 'ENOENT') return { findings: [], checked: {} };
    if (!(error instanceof Damage)) throw error;
    return {
      findings: [damaged(path, error.message, { refillFrom: role.table.name })],
      checked: { files: 1 },
    };
  }
}
