import type { Invocation } from '../../util/command.js';
import { namesIn, readJson, remove, writeJson } from '../files.js';
import type { Lake } from '../lake.js';

export interface OpenJob {
  startedMs: number;
  /** What goes on with it. */
  invocation?: Invocation;
  /** The workflow that last worked on it. */
  runId?: string;
  /** The start of the earliest job whose work it shares. Without it, the job's own. */
  sinceMs?: number;
}

export interface NamedJob extends OpenJob {
  /** Its file, less the extension. */
  name: string;
}

const jobPath = (lake: Lake, key: string): string => lake.path('_receipts', 'open', `${key}.json`);

/** When the unfinished job with this key began, which is now if there is none. */
export const jobStart = (lake: Lake, key: string): number =>
  readJson<OpenJob>(jobPath(lake, key))?.startedMs ?? Date.now();

export const saveJob = (lake: Lake, name: string, job: OpenJob): Promise<void> =>
  writeJson(jobPath(lake, name), job);

/** The unfinished jobs that are named `key`, or `key` and a number, oldest first. */
export const jobsUnder = (lake: Lake, key: string): NamedJob[] =>
  namesIn(lake.path('_receipts', 'open'))
    .flatMap((file) => {
      const [, name = '', itsKey] = /^((.+?)(?:-\d+)?)\.json$/.exec(file) ?? [];
      const job = itsKey === key ? readJson<OpenJob>(jobPath(lake, name)) : undefined;
      return job ? [{ ...job, name }] : [];
    })
    .sort((a, b) => a.startedMs - b.startedMs);

/**
 * Returns the job's start. A job outlives cancelled runs and Temporal's database, so that the same command goes on
 * where it stopped and reports the counts of a clean run.
 */
export async function openJob(lake: Lake, key: string, invocation?: Invocation): Promise<number> {
  const startedMs = jobStart(lake, key);
  await saveJob(lake, key, { startedMs, invocation });
  return startedMs;
}

export const closeJob = (lake: Lake, key: string): Promise<void> => remove(jobPath(lake, key));
