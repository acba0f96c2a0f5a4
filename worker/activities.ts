import { hostname } from 'node:os';
import { Context } from '@temporalio/activity';
import { collectionsOf } from '../activities/analysis/collection.js';
import { PassingFault } from '../activities/io/errors.js';
import type { Lake } from '../activities/lake/lake.js';
import { closeRun, isOpen, openRun, readRun, type RunRecord } from '../activities/lake/runs.js';
import { postsTable } from '../activities/so/table.js';
import type { Plan, Stage, StepContext, Unit, UnitDone } from '../activities/stage.js';
import { loadStage, stages, type StageName } from '../activities/stages.js';
import { revisionsTable } from '../activities/wiki/table.js';
import { PARTIAL_SIGNAL, type Heartbeat, type PlanReport, type UnitReport } from '../workflows/protocol.js';
import { toFailure } from './failures.js';
import type { RunInThread } from './pool.js';

const HEARTBEAT_MS = 500;
const FIRST_SIGNAL_MS = 2000;
const STEPS = ['plan', 'list', 'run', 'publish', 'finish'] as const;

type Activity = (...args: unknown[]) => Promise<unknown>;

type Body = (args: unknown[], signal: AbortSignal, carried: Heartbeat) => Promise<unknown>;

/** The steps in progress in this process. */
let running = 0;

/** Adds heartbeats, a log line, and the choice of whether a fault is retried. */
function activity(body: Body): Activity {
  return async (...args) => {
    const context = Context.current();
    const carried = (context.info.heartbeatDetails as Heartbeat | undefined) ?? {
      requests: { count: 0 },
      unknownFailures: 0,
    };
    const timer = setInterval(() => context.heartbeat(carried), HEARTBEAT_MS);
    const started = Date.now();
    running++;
    try {
      const result = await body(args, context.cancellationSignal, carried);
      context.log.info('Step done', {
        unit: (args[1] as Partial<Unit> | undefined)?.label,
        ms: Date.now() - started,
      });
      return result;
    } catch (error) {
      if (context.cancellationSignal.aborted) await context.cancelled;
      const failure = toFailure(error, carried.unknownFailures);
      if (failure.type === 'Unexpected') carried.unknownFailures++;
      context.heartbeat(carried);
      throw failure;
    } finally {
      running--;
      clearInterval(timer);
    }
  };
}

const workflowId = (): string => Context.current().info.workflowExecution!.workflowId;

/** A copy of a lake has the same id, and so gets the same work. Only the real one holds the run's record. */
function assertRunsLake(lake: Lake, isClosing: boolean): void {
  const names = workflowId().split('/');
  const runs = names.map((_, i) => readRun(lake, names.slice(0, i + 1).join('/')));
  if (runs.some((run) => run && (isClosing || isOpen(run) || run.state === 'stopping'))) return;
  throw new PassingFault(
    `The worker on ${hostname()} refuses the work: its folder ${lake.root} is not this run's lake`,
    1000,
  );
}

/**
 * Heartbeats reach the command, but only a signal reaches the workflow and so the web UI. Each adds to the history,
 * so they grow rarer, with time and with the steps that are running: a week takes about sixty.
 */
function reporter(index: number | undefined, carried: Heartbeat): StepContext['report'] {
  const context = Context.current();
  const started = Date.now();
  let dueMs = FIRST_SIGNAL_MS;
  return (partial) => {
    carried.partial = partial;
    const elapsedMs = Date.now() - started;
    if (elapsedMs < dueMs) return;
    dueMs = elapsedMs + (FIRST_SIGNAL_MS + elapsedMs / 5) * running;
    const { workflowId: id, runId } = context.info.workflowExecution!;
    // A missed one only makes the display late.
    context.client.workflow
      .getHandle(id, runId)
      .signal(PARTIAL_SIGNAL, index, partial)
      .catch(() => {});
  };
}

async function takeStep(
  stage: Stage,
  step: (typeof STEPS)[number],
  context: StepContext,
  args: unknown[],
  threads: number,
): Promise<unknown> {
  const result = await (stage[step] as Activity | undefined)?.(context, ...args);
  if (step === 'run') return { ...(result as UnitDone<Unit>), doneMs: Date.now() } satisfies UnitReport;
  if (step !== 'plan') return result;
  const plan = result as Plan;
  return {
    ...plan,
    firstPage: await stage.list(context, plan.id, 0),
    neverPublishes: !stage.publish,
    threads,
  } satisfies PlanReport;
}

/** Each step of each stage as the activity `stage.step`, and the few that workflows need besides. */
export function createActivities(
  lake: Lake,
  { runInThread, threads }: { runInThread: RunInThread; threads: number },
  ended: AbortSignal,
  cluster?: string,
): Record<string, Activity> {
  let sampleApi: Promise<string> | undefined;
  const ofRun = (body: Body, isClosing = false): Activity =>
    activity((...given) => {
      if (cluster) assertRunsLake(lake, isClosing);
      return body(...given);
    });
  const activities: Record<string, Activity> = {
    openRun: activity(([run]) =>
      openRun(lake, {
        ...(run as RunRecord),
        id: workflowId(),
        cluster,
        namespace: cluster && Context.current().info.namespace,
      }),
    ),
    closeRun: ofRun(([ending]) => closeRun(lake, workflowId(), ending as RunRecord), true),
    prepareSample: ofRun(async () => (await import('./sample.js')).prepareSample(lake)),
    listCollections: ofRun(([source]) =>
      Promise.resolve(collectionsOf(lake, source === 'so' ? postsTable : revisionsTable)),
    ),
  };
  for (const name of Object.keys(stages) as StageName[]) {
    for (const step of STEPS) {
      activities[`${name}.${step}`] = ofRun(async (args, signal, carried) => {
        const context: StepContext = {
          lake,
          signal,
          requests: carried.requests,
          report: reporter((args[1] as Unit | undefined)?.index, carried),
          inThread: (job) => runInThread(name, job, signal),
          sampleApi: () =>
            (sampleApi ??= import('./sample.js').then((sample) => sample.startSampleApi(ended))),
        };
        return takeStep(await loadStage(name), step, context, args, threads);
      });
    }
  }
  return activities;
}
