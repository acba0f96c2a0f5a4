import { Context } from '@temporalio/activity';
import { collectionsOf } from '../activities/analysis/collection.js';
import type { Lake } from '../activities/lake/lake.js';
import { postsTable } from '../activities/so/table.js';
import type { StepContext } from '../activities/stage.js';
import { loadStage, stages, type StageName } from '../activities/stages.js';
import { revisionsTable } from '../activities/wiki/table.js';
import type { Heartbeat } from '../workflows/protocol.js';
import { toFailure } from './failures.js';
import type { RunInThread } from './pool.js';

const HEARTBEAT_MS = 500;
const STEPS = ['plan', 'list', 'run', 'publish', 'finish'] as const;

type Activity = (...args: unknown[]) => Promise<unknown>;

function activity(
  body: (args: unknown[], signal: AbortSignal, carried: Heartbeat) => Promise<unknown>,
): Activity {
  return async (...args) => {
    const context = Context.current();
    const carried = (context.info.heartbeatDetails as Heartbeat | undefined) ?? {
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
    listCollections: activity(([source]) =>
      Promise.resolve(collectionsOf(lake, source === 'so' ? postsTable : revisionsTable)),
    ),
  };
  for (const name of Object.keys(stages) as StageName[]) {
    for (const step of STEPS) {
      activities[`${name}.${step}`] = activity(async (args, signal, carried) => {
        const context: StepContext = {
          lake,
          signal,
          requests: carried.requests,
          report: (tally) => (carried.partial = tally),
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
