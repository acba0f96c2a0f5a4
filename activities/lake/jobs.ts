import type { Invocation } from '../io/command.js';
import { readJson, remove, writeJson } from './files.js';
import type { Lake } from './lake.js';

export interface OpenJob {
  startedMs: number;
  /** What goes on with it. */
  invocation?: Invocation;
}

const jobPath = (lake: Lake, key: string): string => lake.path('_receipts', 'open', `${key}.json`);

/** When the unfinished job with this key began, which is now if there is none. */
export const jobStart = (lake: Lake, key: string): number =>
  readJson<OpenJob>(jobPath(lake, key))?.startedMs ?? Date.now();

/**
 * Returns the job's start. A job outlives cancelled runs and Temporal's database, so that the same command goes on
 * where it stopped and reports the counts of a clean run.
 */
export async function openJob(lake: Lake, key: string, invocation?: Invocation): Promise<number> {
  const startedMs = jobStart(lake, key);
  await writeJson(jobPath(lake, key), { startedMs, invocation });
  return startedMs;
}

export const closeJob = (lake: Lake, key: string): Promise<void> => remove(jobPath(lake, key));
