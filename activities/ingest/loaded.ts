import type { Lake } from '../../lib/lake/lake.js';
import type { MergedTable } from '../../lib/lake/table.js';
import { readReceipt, writeReceipt } from '../../lib/lake/write/receipts.js';
import type { UnitCounts } from '../../lib/lake/write/staging.js';
import { digest } from '../../lib/util/basics.js';
import { unitCount, isStream, type PlannedFile } from './input.js';
import { stemOf, type FileReceipt } from './receipts.js';

export type Totals = Omit<UnitCounts, 'partitions'>;

/** Marks an input as wholly published. It repeats the input's record, so that either survives damage to the other. */
export interface Loaded {
  file: PlannedFile;
  units: number;
  totals: Totals;
}

export const addId = (sum: number, id: number): number => (sum + id + 2 ** 48) % 2 ** 48;

export const totalsOf = (units: Totals[]): Totals =>
  units.reduce(
    (sum, { rows, rejected, idSum }) => ({
      rows: sum.rows + rows,
      rejected: sum.rejected + rejected,
      idSum: addId(sum.idSum, idSum),
    }),
    { rows: 0, rejected: 0, idSum: 0 },
  );

/** Gives the receipts of the input's units. */
export async function markLoaded(lake: Lake, table: MergedTable, file: PlannedFile): Promise<FileReceipt[]> {
  const read = <T>(stem: string): T | undefined => readReceipt<T>(lake, table, stem);
  const units = isStream(file) ? read<{ units: number }>(`${file.id}/whole`)!.units : unitCount(file);
  const receipts = Array.from(
    { length: units },
    (_, index) =>
      read<FileReceipt>(stemOf({ file, index }, true)) ?? read<FileReceipt>(stemOf({ file, index }, false))!,
  );
  const loaded: Loaded = { file, units, totals: totalsOf(receipts) };
  if (digest(read(`${file.id}/loaded`)) !== digest(loaded))
    await writeReceipt(lake, table, `${file.id}/loaded`, loaded);
  return receipts;
}
