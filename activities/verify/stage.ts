import { CheckFolder } from '../../lib/lake/answers/checks.js';
import { sum } from '../../lib/util/basics.js';
import { pageOf, type Stage, type Tally, type ThreadContext, type Unit } from '../stage.js';
import { planChecks, runCheck, type Check, type CheckOutcome } from './checks.js';
import { combined } from './findings.js';
import { movedNotes } from './moved.js';
import { verdictOf, type Verdict } from './verdict.js';

export interface VerifyOptions {
  deep: boolean;
}

/** Planning and judging read every receipt, so they too run in a thread. */
type Job = { id: string } & ({ plan: VerifyOptions } | { index: number } | { judge: true });

const PLAN = 'units/plan';

async function plan({ lake }: ThreadContext, run: CheckFolder, { deep }: VerifyOptions): Promise<number> {
  const checks = planChecks(lake, deep);
  await run.save(PLAN, checks);
  return sum(checks.map(({ size }) => size));
}

async function check(context: ThreadContext, run: CheckFolder, index: number): Promise<Partial<Tally>> {
  const unit = run.read<Check[]>(PLAN)[index]!;
  const outcome = await runCheck(context, unit);
  await run.save(`units/${index}`, outcome);
  const { bytes = 0, rows = 0 } = outcome.checked;
  return { units: 1, size: unit.size, bytes, rows };
}

async function judge({ lake }: ThreadContext, run: CheckFolder): Promise<void> {
  const outcomes = run.read<Check[]>(PLAN).map((_, index) => run.read<CheckOutcome>(`units/${index}`));
  const { findings, checked } = combined(outcomes);
  const moved = movedNotes(outcomes.flatMap((outcome) => outcome.moved ?? []));
  await run.save('verdict', await verdictOf(lake, run, [...moved, ...findings], checked));
}

/** Every run has a folder of its own, so no verdict is ever reused. */
export const verify: Stage<VerifyOptions, Verdict, Unit, null, Job> = {
  async plan({ lake, inThread }, { deep }) {
    const { id } = await CheckFolder.create(lake);
    return { id, size: (await inThread({ id, plan: { deep } })) as number };
  },

  preview(lake, { deep }) {
    const checks = planChecks(lake, deep);
    const work = checks.filter(({ kind }) => kind === 'deep').map(({ label }) => label);
    return Promise.resolve({ units: { total: checks.length, done: 0 }, work });
  },

  list({ lake }, id, from) {
    const labels = new CheckFolder(lake, id).read<Check[]>(PLAN).map(({ label }) => label);
    return pageOf(from, labels.length, (to) => Promise.resolve(labels.slice(from, to)));
  },

  run: async ({ inThread }, id, { index }) => ({ tally: (await inThread({ id, index })) as Partial<Tally> }),

  async finish({ lake, inThread }, id) {
    const run = new CheckFolder(lake, id);
    if (!run.find('verdict')) await inThread({ id, judge: true });
    await run.drop('units');
    return run.read('verdict');
  },

  work(context, job) {
    const run = new CheckFolder(context.lake, job.id);
    return 'plan' in job
      ? plan(context, run, job.plan)
      : 'index' in job
        ? check(context, run, job.index)
        : judge(context, run);
  },
};
