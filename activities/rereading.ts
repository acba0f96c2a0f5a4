// `forget` and `migrate` read inputs again with the steps of the workflow that loaded them.
import type { Lake } from '../lib/lake/lake.js';
import type { Batch } from './ingest/batches.js';
import type { Change, FilePlan } from './ingest/plan.js';
import type { FileStage } from './ingest/stage.js';
import { fileSources, type FileSourceName } from './sources.js';
import { NO_WORK, type StepContext, type ThreadContext, type UnitDone, type UnitPage } from './stage.js';

/** A plan of one source's stage. */
export interface Rereading {
  source: FileSourceName;
  plan: string;
}

export interface RereadJob {
  source: FileSourceName;
  job: unknown;
}

type Context = StepContext<RereadJob>;

export const stageOf = (source: FileSourceName): Promise<FileStage<never>> => fileSources[source].load();

const forSource = (context: Context, source: FileSourceName): StepContext => ({
  ...context,
  inThread: (job) => context.inThread({ source, job }),
});

export const outlineChange = async (lake: Lake, source: FileSourceName, change: Change): Promise<FilePlan> =>
  (await stageOf(source)).outlineChange(lake, change);

export async function startRereading(
  lake: Lake,
  source: FileSourceName,
  outline: FilePlan,
): Promise<Rereading & { size: number }> {
  const { id, size } = await (await stageOf(source)).adopt(lake, outline);
  return { source, plan: id, size };
}

export const listRereads = async (
  context: Context,
  { source, plan }: Rereading,
  from: number,
): Promise<UnitPage<Batch>> => (await stageOf(source)).list(forSource(context, source), plan, from);

export const reread = async (
  context: Context,
  { source, plan }: Rereading,
  unit: Batch,
): Promise<UnitDone<Batch>> => (await stageOf(source)).run(forSource(context, source), plan, unit);

export async function finishRereading(context: Context, { source, plan }: Rereading): Promise<void> {
  await (await stageOf(source)).finish(forSource(context, source), plan, NO_WORK, null);
}

export const rereadInThread = async (context: ThreadContext, { source, job }: RereadJob): Promise<unknown> =>
  (await stageOf(source)).work!(context, job as never);
