// Planning and judging read every receipt, so they run in a thread, as the checks do.
import { CheckFolder } from '../../lib/lake/answers/checks.js';
import type { Lake } from '../../lib/lake/lake.js';
import { sum } from '../../lib/util/basics.js';
import { threadTask, type ActivityContext } from '../context.js';
import type { Preview } from '../preview.js';
import { paged, toDoAndDone, unitDone, type Plan, type Unit, type UnitDone } from '../units.js';
import { planChecks, runCheck, type Check, type CheckOutcome } from './checks.js';
import { combined } from './findings.js';
import { movedNotes } from './moved.js';
import { verdictOf, type Verdict } from './verdict.js';

export interface VerifyOptions {
  deep: boolean;
}

const PLAN = 'units/plan';

const listChecks = threadTask(import.meta.url, 'listChecks', ({ lake }, deep: boolean) =>
  Promise.resolve(planChecks(lake, deep)),
);

/** Lists all that there is to check. Every run has a folder of its own, so no verdict is ever reused. */
export async function planVerify(context: ActivityContext, { deep }: VerifyOptions): Promise<Plan> {
  const folder = await CheckFolder.create(context.lake);
  const checks = await listChecks(context, deep);
  await folder.save(PLAN, checks);
  const size = sum(checks.map((check) => check.size));
  return paged(context, { id: folder.id, size, ...toDoAndDone(checks.map(({ label }) => label)) });
}

/** Runs one check, and stores what it found. */
export const checkLake = threadTask(
  import.meta.url,
  'checkLake',
  async (context, planId: string, { index }: Unit): Promise<UnitDone> => {
    const folder = new CheckFolder(context.lake, planId);
    const check = folder.read<Check[]>(PLAN)[index]!;
    const outcome = await runCheck(context, check);
    await folder.save(`units/${index}`, outcome);
    const { bytes = 0, rows = 0 } = outcome.checked;
    return unitDone({ units: 1, size: check.size, bytes, rows });
  },
);

/** Gathers all findings, with the commands that mend them. */
export const giveVerdict = threadTask(
  import.meta.url,
  'giveVerdict',
  async ({ lake }, planId: string): Promise<Verdict> => {
    const folder = new CheckFolder(lake, planId);
    if (!folder.find('verdict')) {
      const outcomes = folder.read<Check[]>(PLAN).map((_, i) => folder.read<CheckOutcome>(`units/${i}`));
      const { findings, checked } = combined(outcomes);
      const moved = movedNotes(outcomes.flatMap((outcome) => outcome.moved ?? []));
      await folder.save('verdict', await verdictOf(lake, folder, [...moved, ...findings], checked));
    }
    await folder.drop('units');
    return folder.read('verdict');
  },
);

export function previewVerify(lake: Lake, { deep }: VerifyOptions): Preview {
  const checks = planChecks(lake, deep);
  const work = checks.filter(({ kind }) => kind === 'deep').map(({ label }) => label);
  return { units: { total: checks.length, done: 0 }, work };
}
