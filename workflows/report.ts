import type { z } from 'zod';
import type * as reportActivities from '../activities/report/activities.js';
import { reportInput } from './inputs/report.js';
import { activitiesOf } from './shared/activities.js';
import { describeReport } from './shared/results.js';
import { runSteps, type Carried } from './shared/run.js';

const { planReport, writeReport } = activitiesOf<typeof reportActivities>('lake');
const { countRows, drawSection } = activitiesOf<typeof reportActivities>('compute');

/** Writes one HTML page on all that the lake holds. */
export function report(
  input: z.input<typeof reportInput>,
  carried?: Carried,
): Promise<reportActivities.ReportResult> {
  return runSteps({ schema: reportInput, describe: describeReport }, input, carried, async (run, options) => {
    const plan = await run.plan(planReport, options);
    await run.forEachUnit(plan.counts, countRows);
    await run.forEachUnit(plan.sections, drawSection);
    return run.step(writeReport, plan.id, run.tally);
  });
}
