import { workerData } from 'piscina';
import { loadStage, type StageName } from '../activities/stages.js';
import type { DatabaseLimits } from '../lib/lake/db/duckdb.js';
import { Lake } from '../lib/lake/lake.js';
import { errorCode, errorMessage } from '../lib/util/errors.js';
import { warmUp } from './warm-up.js';

export interface ThreadSetUp {
  root: string;
  limits: DatabaseLimits;
  expected?: string;
}

export interface ThreadTask {
  stage: StageName;
  job: unknown;
  /** Shared with the pool, which sets it to 1. A thread that is busy parsing would never see a message. */
  cancelled: Int32Array;
}

/** Cloning an error would drop its name and code. */
export type ThreadReply =
  { value: unknown } | { error: { name: string; message: string; stack?: string; code?: string } };

const { root, limits, expected } = workerData as ThreadSetUp;
const lake = Lake.open(root, limits);
// Awaited, because an idle thread blocks.
await warmUp(lake, expected);

export default async function work({ stage, job, cancelled }: ThreadTask): Promise<ThreadReply> {
  const checkCancelled = (): void => {
    if (Atomics.load(cancelled, 0)) throw new Error('Cancelled');
  };
  try {
    checkCancelled();
    return { value: await (await loadStage(stage)).work!({ lake, checkCancelled }, job) };
  } catch (error) {
    const { name, stack } = error as Error;
    return { error: { name, stack, message: errorMessage(error), code: errorCode(error) } };
  }
}
