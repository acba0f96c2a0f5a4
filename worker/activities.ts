import { Context } from '@temporalio/activity';
import { collectionsOf } from '../activities/analysis/collection.js';
import type { Lake } from '../activities/lake/lake.js';
import { postsTable } from '../activities/so/table.js';
import type { StepContext } from '../activities/stage.js';
import { loadStage, stages, type StageName } from '../activities/stages.js';
import { toFailure } from './failures.js';
import type { RunInThread } from './pool.js';

const HEARTBEAT_MS = 500;
const STEPS = ['plan', 'list', 'run', 'publish', 'finish'] as const;

type Activity = (...args: unknown[]) => Promise<unknown>;

/** What one attempt tells the next, as heartbeat details. */
interface Carried {
  requests: { count: number };
  unknownFailures: number;
}

function activity(
  body: (args: unknown[], signal: AbortSignal, carried: Carried) => Promise<unknown>,
): Activity {
  return async (...args) => {
    const context = Context.current();
    const carried = (context.info.heartbeatDetails as Carried | undefined) ?? {
      requests: { count: 0 },
      unknownFailures: 0,
    };
    const timer = setInterval(() => context.heartbeat(carried), HEARTBEAT_MS);
    try {
      return await body(args, context.cancellationSignal, carried);
    } catch (error) {
      if (context.cancellationSignal.aborted) await context.cancelled;
      const failure = toFailure(error, carried.unknownFailures);
      if (failure.type === 'Unexpected') carried.unknownFailures++;
      context.heartbeat(carried);
      throw failure;
    } finally {
      clearInterval(timer);
    }
  };
}

/** Each step of each stage as the activity `stage.step`, and the two that `pipeline` needs. */
export function createActivities(lake: Lake, runInThread: RunInThread): Record<string, Activity> {
  let sampleApi: Promise<string> | undefined;
  const activities: Record<string, Activity> = {
    prepareSample: activity(async () => (await import('./sample.js')).prepareSample(lake)),
    listSites: activity(() => Promise.resolve(collectionsOf(lake, postsTable))),
  };
  for (const name of Object.keys(stages) as StageName[]) {
    for (const step of STEPS) {
      activities[`${name}.${step}`] = activity(async (args, signal, { requests }) => {
        const context: StepContext = {
          lake,
          signal,
          requests,
          inThread: (job) => runInThread(name, job, signal),
          sampleApi: () => (sampleApi ??= import('./sample.js').then((sample) => sample.startSampleApi())),
        };
        const result = await ((await loadStage(name))[step] as Activity)(context, ...args);
        return step === 'run' ? { ...(result as object), doneMs: Date.now() } : result;
      });
    }
  }
  return activities;
}
