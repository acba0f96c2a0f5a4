import { existsSync } from 'node:fs';
import pLimit, { type LimitFunction } from 'p-limit';
import { PassingFault, UserError } from '../io/errors.js';
import { sum } from '../io/sum.js';
import type { Sql } from './duckdb.js';
import { writeParquet } from './files.js';
import { refuseMixedKinds } from './kinds.js';
import type { Lake } from './lake.js';
import { holds, partitionsOf, readLedgers } from './ledger.js';
import { mergePartition, numbered } from './merge.js';
import { rejectsFile } from './rejects.js';
import { identifier, identifiers, literal, scan } from './sql.js';
import { bytesOf, dropStaged, stagedRejects, stagedRows, type StagedUnit } from './staging.js';
import { collectionOf, spanning, tableFile, type MergedTable } from './table.js';

/** Small partitions are merged side by side, in batches of so many staged and stored bytes. */
const BATCH_BYTES = 64 << 20;

const REMOVALS_AT_ONCE = 16;

/** A unit whose start the stitch has confirmed. */
export interface ConfirmedUnit extends StagedUnit {
  /** The input's path or address, and the position in it where the unit starts. */
  origin: { name: string; offset: number };
}

/** The units that a partition still lacks. */
interface Lack {
  partition: string;
  units: StagedUnit[];
}

// The fence keeps publishers safe. Taking turns only saves them from displacing each other, and bounds memory.
const inTurn: LimitFunction = pLimit(1);

/** True once the staged bytes reach those that publishing would rewrite, which keeps the total work linear. */
export function isWorthPublishing(
  lake: Lake,
  table: MergedTable,
  units: StagedUnit[],
  atLeast: number,
): boolean {
  const staged = sum(units.map((unit) => bytesOf(stagedRows(lake, table, unit.stem))));
  return (
    staged >= Math.max(atLeast, sum(partitionsOf(units).map((name) => bytesOf(tableFile(lake, table, name)))))
  );
}

/** Makes the units' rows and rejects visible, then deletes their staged files. Safe to repeat and to interrupt. */
export function publish(
  lake: Lake,
  table: MergedTable,
  units: ConfirmedUnit[],
  signal?: AbortSignal,
): Promise<void> {
  return inTurn(() =>
    lake.sql(async (sql) => {
      const byCollection = new Map<string, Lack[]>();
      for (const lack of await lacks(lake, sql, table, units)) {
        const collection = collectionOf(lack.partition);
        byCollection.set(collection, [...(byCollection.get(collection) ?? []), lack]);
      }
      for (const [collection, group] of byCollection) {
        await refuseMixedKinds(lake, sql, table, collection, { files: stagedFiles(lake, table, group) });
        await refuseClash(lake, sql, table, collection, group);
      }
      for (const group of byCollection.values()) {
        for (const batch of batches(lake, table, group)) await mergeBatch(lake, sql, table, batch, signal);
      }
      for (const unit of units) await publishRejects(lake, sql, table, unit);
      await pLimit(REMOVALS_AT_ONCE).map(units, (unit) => dropStaged(lake, table, unit.stem));
    }, signal),
  );
}

async function lacks(lake: Lake, sql: Sql, table: MergedTable, units: StagedUnit[]): Promise<Lack[]> {
  const partitions = partitionsOf(units);
  const ledgers = await readLedgers(
    sql,
    partitions.map((partition) => tableFile(lake, table, partition)),
  );
  return partitions.flatMap((partition) => {
    const ledger = ledgers.get(tableFile(lake, table, partition));
    const missing = units.filter((unit) => partition in unit.partitions && !holds(ledger, unit));
    return missing.length > 0 ? [{ partition, units: missing }] : [];
  });
}

function stagedFiles(lake: Lake, table: MergedTable, group: Lack[]): string[] {
  const units = new Set(group.flatMap((lack) => lack.units));
  const files = [...units].map((unit) => stagedRows(lake, table, unit.stem));
  if (!files.every((file) => existsSync(file)))
    throw new PassingFault('Another run is publishing the same units');
  return files;
}

async function refuseClash(
  lake: Lake,
  sql: Sql,
  table: MergedTable,
  collection: string,
  group: Lack[],
): Promise<void> {
  if (!table.clash) return;
  const stored = group
    .map((lack) => tableFile(lake, table, lack.partition))
    .filter((file) => existsSync(file));
  const [clash] = await sql.all<{ id: number }>(`
    SELECT ${identifier(table.key[0])} AS id FROM ${scan([...stored, ...stagedFiles(lake, table, group)])}
    GROUP BY ${identifiers(table.key)} HAVING ${table.clash.when} ORDER BY 1 LIMIT 1`);
  if (clash) throw new UserError(table.clash.message(collection, clash.id));
}

function* batches(lake: Lake, table: MergedTable, group: Lack[]): Generator<Lack[]> {
  const units = new Set(group.flatMap((lack) => lack.units));
  const rowBytes = new Map(
    [...units].map((unit) => [unit, bytesOf(stagedRows(lake, table, unit.stem)) / unit.rows]),
  );
  let batch: Lack[] = [];
  let total = 0;
  for (const lack of group) {
    const bytes =
      bytesOf(tableFile(lake, table, lack.partition)) +
      sum(lack.units.map((unit) => rowBytes.get(unit)! * unit.partitions[lack.partition]!));
    if (batch.length > 0 && total + bytes > BATCH_BYTES) {
      yield batch;
      batch = [];
      total = 0;
    }
    batch.push(lack);
    total += bytes;
  }
  yield batch;
}

async function mergeBatch(
  lake: Lake,
  sql: Sql,
  table: MergedTable,
  batch: Lack[],
  signal?: AbortSignal,
): Promise<void> {
  // A scattered input touches every partition from every staged file: read those once, not once a partition.
  const reads = sum(batch.map((lack) => lack.units.length));
  const files = stagedFiles(lake, table, batch);
  const preload = reads > 4 * files.length;
  if (preload) {
    const partitions = batch.map((lack) => lack.partition);
    await sql.run(
      `CREATE OR REPLACE TABLE incoming AS FROM ${numbered(files)} WHERE ${spanning(table, partitions)}`,
    );
  }
  // A large partition is a batch of its own. DuckDB writes a small one on a single core.
  const sideBySide = pLimit(lake.limits.threads + 1);
  const merges = batch.map((lack) =>
    sideBySide(() => {
      const incoming = preload ? 'incoming' : numbered(stagedFiles(lake, table, [lack]));
      return lake.sql((own) => mergePartition(lake, own, table, { ...lack, incoming }), signal);
    }),
  );
  await Promise.allSettled(merges);
  if (preload) await sql.run('DROP TABLE incoming');
  await Promise.all(merges);
}

async function publishRejects(lake: Lake, sql: Sql, table: MergedTable, unit: ConfirmedUnit): Promise<void> {
  const path = rejectsFile(lake, table, unit);
  if (unit.rejected === 0 || existsSync(path)) return;
  const query = `
    SELECT ${literal(table.name)} AS table_name, ${literal(unit.origin.name)} AS input,
      ${literal(unit.input)} AS input_id, position + ${unit.origin.offset} AS position, reason, record
    FROM ${scan([stagedRejects(lake, table, unit.stem)])}`;
  await writeParquet(lake, sql, query, path, { footer: { input: unit.input, index: unit.index } });
}
