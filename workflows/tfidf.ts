import type { z } from 'zod';
import type { AnalysisResult } from '../activities/analysis/activities.js';
import type * as tfidfActivities from '../activities/tfidf/activities.js';
import { tfidfInput } from './inputs/tfidf.js';
import { activitiesOf } from './shared/activities.js';
import { describeTerms } from './shared/results.js';
import { runSteps, type Carried } from './shared/run.js';

const { planTfidf, listTopTerms } = activitiesOf<typeof tfidfActivities>('lake');
const { gatherText, countTerms, countDocuments, scoreTerms } =
  activitiesOf<typeof tfidfActivities>('compute');

/** Finds the terms that set each user apart. All that one user wrote is one document. */
export function tfidf(
  input: z.input<typeof tfidfInput>,
  carried?: Carried,
): Promise<tfidfActivities.TfidfResult & AnalysisResult> {
  return runSteps({ schema: tfidfInput, describe: describeTerms }, input, carried, async (run, options) => {
    const plan = await run.plan(planTfidf, options);
    await run.forEachUnit(plan.gatherText, gatherText);
    await run.forEachUnit(plan.countTerms, countTerms);
    await run.forEachUnit(plan.countDocuments, countDocuments);
    await run.forEachUnit(plan.scoreTerms, scoreTerms);
    return run.step(listTopTerms, plan.id, run.tally);
  });
}
