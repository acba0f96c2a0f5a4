import { hostname } from 'node:os';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { collectionsOf } from '../activities/analysis/collection.js';
import { postsTable } from '../activities/so/table.js';
import { fileSources } from '../activities/sources.js';
import type { Plan, Stage, StepContext, Unit, UnitDone } from '../activities/stage.js';
import { loadStage, stages, type StageName } from '../activities/stages.js';
import { revisionsTable } from '../activities/wiki/table.js';
import type { Lake } from '../lib/lake/lake.js';
import { closeRun, isOpen, listRuns, openRun, readRun, type RunRecord } from '../lib/lake/runs/runs.js';
import { RetryableError } from '../lib/util/errors.js';
import { OLD_FORMAT, type PlanReport, type UnitReport } from '../workflows/shared/protocol.js';
import { workflowIdOf } from './client/requests.js';
import { activity, reporter, type Activity, type Body } from './heartbeats.js';
import type { RunInThread } from './pool.js';

const STEPS = ['plan', 'list', 'run', 'publish', 'finish'] as const;

const workflowId = (): string => Context.current().info.workflowExecution!.workflowId;

/** A copy of a lake has the same id, and so gets the same work. Only the real one holds the run's record. */
function assertRunsLake(lake: Lake, isClosing: boolean): void {
  const names = workflowId().split('/');
  const runs = names.map((_, i) => readRun(lake, names.slice(0, i + 1).join('/')));
  if (runs.some((run) => run && (isClosing || isOpen(run) || run.state === 'stopping'))) return;
  throw new RetryableError(
    `The worker on ${hostname()} refuses the work: its folder ${lake.root} is not this run's lake`,
    1000,
  );
}

/** Only the migration may work on a lake of an earlier format. The workflow runs it, and plans again. */
function assertMigrated(lake: Lake): void {
  if (lake.state() === 'current') return;
  const id = workflowIdOf(lake, { name: 'migrate', input: {} });
  throw ApplicationFailure.nonRetryable(
    'The lake has an earlier format, and is upgraded first',
    OLD_FORMAT,
    id,
  );
}

/** A forget that wakes beside a load would take out what that has just brought. */
function assertNotForgetting(lake: Lake): void {
  const run = listRuns(lake).find((each) => each.name === 'forget' && isOpen(each));
  if (run) throw new RetryableError(`The run ${run.id} must end first`, 1000);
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
        if (step === 'plan' && name !== 'migrate') assertMigrated(lake);
        if (step === 'plan' && name in fileSources) assertNotForgetting(lake);
        const context: StepContext = {
          lake,
          runId: workflowId(),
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
