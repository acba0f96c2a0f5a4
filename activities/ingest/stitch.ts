import { joinUnit, type Joint } from '../../lib/formats/records.js';
import type { MergedTable } from '../../lib/lake/table.js';
import type { ConfirmedUnit } from '../../lib/lake/write/publish.js';
import { writeReceipt } from '../../lib/lake/write/receipts.js';
import { dropStaged, firstReject, place, UNPLACED } from '../../lib/lake/write/staging.js';
import { shareThread, sum } from '../../lib/util/basics.js';
import { UserError } from '../../lib/util/errors.js';
import type { Tally } from '../stage.js';
import {
  activityCount,
  codecOf,
  isStream,
  precedenceOf,
  rangeOf,
  startOf,
  type PlannedUnit,
} from './input.js';
import { stemOf, type FileReceipt, type Receipts } from './receipts.js';

/** Before a file's end, fewer records than this say too little about it. */
const ENOUGH_TO_JUDGE = 10_000;
/** Stack Exchange has planted two posts in its dumps, and a file with only those is not damaged. */
const ALWAYS_TOLERATED = 2;

interface FileSoFar {
  joint: Joint;
  rows: number;
  rejected: number;
  /** The first unit with a reject. */
  damaged?: Pick<ConfirmedUnit, 'input' | 'index' | 'stem'> & { offset: number };
}

/** How far the stitch has come. */
export interface Stitched {
  /** The next activity's place in the plan. */
  next: number;
  units: number;
  /** The file in hand, with the state that its next unit must start from. */
  file?: FileSoFar;
}

export const UNSTITCHED: Stitched = { next: 0, units: 0 };

export interface Confirmed extends ConfirmedUnit {
  table: MergedTable;
  start: Joint;
}

export interface Stitcher {
  receipts: Receipts;
  /** Reads a unit from its true start. */
  reread(unit: PlannedUnit, joint: Joint): Promise<FileReceipt>;
  /** Reads a stream whose staged units have gone missing. */
  restream(activity: PlannedUnit): Promise<FileReceipt[]>;
}

export function tallyOf(receipts: FileReceipt[], size: number, isReused: boolean): Omit<Tally, 'requests'> {
  const units = receipts.length;
  return {
    units,
    reused: isReused ? units : 0,
    size,
    bytes: sum(receipts.map((each) => each.edges.length)),
    rows: sum(receipts.map((each) => each.rows)),
    rejected: sum(receipts.map((each) => each.rejected)),
  };
}

/** The state after a unit, or undefined if it did not start from `joint` and must be read again. */
export function jointAfter(unit: PlannedUnit, joint: Joint, receipt: FileReceipt): Joint | undefined {
  if (UNPLACED in receipt.partitions && !joint.context) return undefined;
  return joinUnit(unit.file.name, codecOf(unit.file), rangeOf(unit), joint, receipt.edges);
}

/** Gives the unit's leading rows the columns that they could not know, such as their page. */
async function placed(
  receipts: Receipts,
  unit: PlannedUnit,
  joint: Joint,
  receipt: FileReceipt,
): Promise<FileReceipt> {
  if (!(UNPLACED in receipt.partitions)) return receipt;
  const { lake } = receipts;
  const table = receipts.tableOf(unit.file);
  const settled = await place(lake, table, receipt, {
    stem: stemOf(unit, true),
    collection: unit.file.layout.collection,
    values: joint.context!,
  });
  await writeReceipt(lake, table, settled.stem, settled);
  await dropStaged(lake, table, receipt.stem);
  return settled;
}

async function refuseIfMostlyDamaged(
  receipts: Receipts,
  { file }: PlannedUnit,
  { rows, rejected, damaged }: FileSoFar,
  isLast: boolean,
): Promise<void> {
  if (rejected <= rows || (isLast ? rows > 0 && rejected <= ALWAYS_TOLERATED : rejected < ENOUGH_TO_JUDGE))
    return;
  const first = await firstReject(receipts.lake, receipts.tableOf(file), damaged!);
  throw new UserError(
    `Cannot read ${file.name}: ${rejected} of its first ${rows + rejected} records are damaged.\n` +
      `The first is at byte ${first.position}: ${first.reason}.\n` +
      'Finished units are kept. Mend the file or get it again, then run the same command.',
  );
}

/** Confirms, in order, that each unit began where the one before it ended, and rereads those that did not. */
export async function stitch(
  { receipts, reread, restream }: Stitcher,
  activities: PlannedUnit[],
  from: Stitched,
): Promise<{ confirmed: Confirmed[]; stitched: Stitched }> {
  const confirmed: Confirmed[] = [];
  const stitched = structuredClone(from);

  async function confirm(unit: PlannedUnit, found: FileReceipt | undefined, isLast: boolean): Promise<void> {
    const { file, index } = unit;
    const table = receipts.tableOf(file);
    const soFar = (stitched.file =
      index > 0 ? stitched.file! : { joint: startOf(file), rows: 0, rejected: 0 });
    const start = soFar.joint;
    const joined = found && jointAfter(unit, start, found) ? found : await reread(unit, start);
    const receipt = await placed(receipts, unit, start, joined);
    const joint = jointAfter(unit, start, receipt);
    if (!joint) throw new Error(`Unit ${index} of ${file.name} does not join even from its true start`);

    const origin = { name: file.name, offset: start.offset };
    confirmed.push({ ...receipt, table, start, origin, precedence: precedenceOf(file) });
    stitched.units++;
    soFar.joint = joint;
    soFar.rows += receipt.rows;
    soFar.rejected += receipt.rejected;
    if (receipt.rejected > 0)
      soFar.damaged ??= { input: file.id, index, stem: receipt.stem, offset: start.offset };
    await refuseIfMostlyDamaged(receipts, unit, soFar, isLast);
  }

  for (const [i, found] of (await receipts.ofActivities(activities)).entries()) {
    await shareThread(i);
    const activity = activities[i]!;
    const { file } = activity;
    if (isStream(file)) {
      const all = found ?? (await restream(activity));
      for (const [index, receipt] of all.entries())
        await confirm({ file, index }, receipt, index === all.length - 1);
    } else {
      await confirm(activity, found?.[0], activity.index === activityCount(file) - 1);
    }
    stitched.next++;
  }
  return { confirmed, stitched };
}
