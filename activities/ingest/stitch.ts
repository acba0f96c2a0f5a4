import { UserError } from '../io/errors.js';
import { codecs } from '../io/file.js';
import { firstJoint, joinUnit, type Joint } from '../io/records.js';
import type { Lake } from '../lake/lake.js';
import { lostUnits } from '../lake/ledger.js';
import type { ConfirmedUnit } from '../lake/publish.js';
import { firstReject } from '../lake/staging.js';
import type { MergedTable } from '../lake/table.js';
import { rangeOf, unitCount, type PlannedFile } from './source.js';
import { findReceipt, type FileReceipt, type ReadJob } from './unit.js';

/** Before a file's end, fewer records than this say too little about it. */
const ENOUGH_TO_JUDGE = 10_000;

export interface PlannedUnit {
  file: PlannedFile;
  index: number;
}

interface FileSoFar {
  joint: Joint;
  rows: number;
  rejected: number;
  /** The first unit with a reject. */
  damaged?: Pick<ConfirmedUnit, 'input' | 'index' | 'stem'> & { offset: number };
}

/** How far the stitch has come. */
export interface Stitched {
  /** The next unit's place in the plan. */
  next: number;
  rows: number;
  rejected: number;
  /** The same for the file in hand, with the state that its next unit must start from. */
  file?: FileSoFar;
}

export const UNSTITCHED: Stitched = { next: 0, rows: 0, rejected: 0 };

/** The receipts of those units whose rows are still staged or published. */
export async function validReceipts(
  lake: Lake,
  table: MergedTable,
  units: PlannedUnit[],
): Promise<(FileReceipt | undefined)[]> {
  const receipts = units.map(({ file, index }) => findReceipt(lake, table, file, index));
  const written = receipts.filter((receipt) => receipt !== undefined);
  const lost = new Set(await lostUnits(lake, table, written));
  return receipts.map((receipt) => (receipt && !lost.has(receipt) ? receipt : undefined));
}

/** Confirms, in order, that each unit began where the one before it ended, and rereads those that did not. */
export async function stitch(
  { lake, table, reread }: { lake: Lake; table: MergedTable; reread(job: ReadJob): Promise<FileReceipt> },
  units: PlannedUnit[],
  from: Stitched,
): Promise<{ confirmed: ConfirmedUnit[]; stitched: Stitched }> {
  const receipts = await validReceipts(lake, table, units);
  const confirmed: ConfirmedUnit[] = [];
  const stitched = { ...from };

  for (const [i, { file, index }] of units.entries()) {
    const before: FileSoFar =
      index > 0 ? stitched.file! : { joint: firstJoint(file.layout.headerBytes), rows: 0, rejected: 0 };
    const join = (receipt?: FileReceipt): Joint | undefined =>
      receipt && joinUnit(file.path, codecs[file.codec], rangeOf(file, index), before.joint, receipt.edges);

    const receipt =
      (join(receipts[i]) && receipts[i]) ?? (await reread({ file, index, joint: before.joint }));
    const joint = join(receipt);
    if (!joint) throw new Error(`Unit ${index} of ${file.path} does not join even from its true start`);

    confirmed.push({ ...receipt, origin: { name: file.path, offset: before.joint.offset } });
    stitched.next++;
    stitched.rows += receipt.rows;
    stitched.rejected += receipt.rejected;
    const unit = { input: file.id, index, stem: receipt.stem, offset: before.joint.offset };
    const { rows, rejected, damaged } = (stitched.file = {
      joint,
      rows: before.rows + receipt.rows,
      rejected: before.rejected + receipt.rejected,
      damaged: before.damaged ?? (receipt.rejected > 0 ? unit : undefined),
    });
    if (rejected > rows && (index === unitCount(file) - 1 || rejected >= ENOUGH_TO_JUDGE)) {
      const first = await firstReject(lake, table, damaged!);
      throw new UserError(
        `Cannot read ${file.path}: ${rejected} of its first ${rows + rejected} records are damaged.\n` +
          `The first is at byte ${first.position}: ${first.reason}.\n` +
          'Finished units are kept. Mend the file or get it again, then run the same command.',
      );
    }
  }
  return { confirmed, stitched };
}
