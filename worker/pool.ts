import { Piscina } from 'piscina';
import type { TaskCall } from '../activities/context.js';
import type { ThreadReply, ThreadSetUp, ThreadTask } from './thread.js';

export type RunInThread = (call: TaskCall, signal: AbortSignal) => Promise<unknown>;

/** The threads that do all CPU work. They are asked to stop, never terminated, since DuckDB may be running in them. */
export function startPool(threads: number, setUp: ThreadSetUp, ended: AbortSignal): RunInThread {
  const pool = new Piscina<ThreadTask, ThreadReply>({
    filename: new URL('thread.js', import.meta.url).href,
    workerData: setUp,
    // A small input needs no more, and warming up others would slow the server's start.
    minThreads: 1,
    maxThreads: threads,
    idleTimeout: Infinity,
  });
  ended.addEventListener('abort', () => void pool.close());
  return async (call, signal) => {
    signal.throwIfAborted();
    const cancelled = new Int32Array(new SharedArrayBuffer(4));
    const cancel = (): void => void Atomics.store(cancelled, 0, 1);
    signal.addEventListener('abort', cancel);
    const reply = await pool
      .run({ call, cancelled })
      .finally(() => signal.removeEventListener('abort', cancel));
    if ('error' in reply) throw Object.assign(new Error(), reply.error);
    return reply.value;
  };
}
