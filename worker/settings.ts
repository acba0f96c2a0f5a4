import { availableParallelism } from 'node:os';
import type { DatabaseLimits } from '../lib/lake/db/duckdb.js';
import type { LogFormat } from './logging.js';

/** DuckDB reserves memory for each column that it writes. With less than this, it writes posts on a single core. */
const MEMORY_MB_PER_THREAD = 550;
/** Below this, DuckDB cannot hold the row groups that it is writing. */
export const MIN_MEMORY_MB_PER_THREAD = 400;

export interface WorkerSettings {
  threads?: number;
  /** For DuckDB, in all threads together. */
  memoryMb?: number;
  /** Where to serve Prometheus metrics, as host:port. */
  metrics?: string;
  logFormat?: LogFormat;
}

/** Shares the memory between the pool's threads, which stage and analyse, and the main thread, which merges. */
export function limitsOf({ memoryMb, ...settings }: WorkerSettings): {
  threads: number;
  main: DatabaseLimits;
  pool: DatabaseLimits;
} {
  const affordable = memoryMb ? Math.floor(memoryMb / MIN_MEMORY_MB_PER_THREAD) : Infinity;
  const threads = settings.threads ?? Math.max(1, Math.min(availableParallelism(), affordable));
  const each = memoryMb ? memoryMb / threads : MEMORY_MB_PER_THREAD;
  const mainThreads = Math.min(threads, 8);
  return {
    threads,
    main: { threads: mainThreads, memoryMb: Math.round(each * 0.45 * mainThreads) },
    pool: { threads: 1, memoryMb: Math.round(each * 0.55) },
  };
}
