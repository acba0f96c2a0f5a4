// What a running step tells Temporal: that it lives, how far it has come, and how it ended.
import { Context } from '@temporalio/activity';
import type { ActivityContext } from '../activities/context.js';
import type { Unit } from '../activities/units.js';
import { PARTIAL_SIGNAL, type Heartbeat } from '../workflows/shared/protocol.js';
import { toFailure } from './failures.js';

const HEARTBEAT_MS = 500;
const FIRST_SIGNAL_MS = 2000;

export type Activity = (...args: unknown[]) => Promise<unknown>;

export type Body = (args: unknown[], signal: AbortSignal, heartbeat: Heartbeat) => Promise<unknown>;

/** The steps in progress in this process. */
let running = 0;

/** Adds heartbeats, a log line, and the choice of whether a fault is retried. */
export function activity(body: Body): Activity {
  return async (...args) => {
    const context = Context.current();
    const heartbeat = (context.info.heartbeatDetails as Heartbeat | undefined) ?? {
      requests: { count: 0 },
      unknownFailures: 0,
    };
    const timer = setInterval(() => context.heartbeat(heartbeat), HEARTBEAT_MS);
    const started = Date.now();
    running++;
    try {
      const result = await body(args, context.cancellationSignal, heartbeat);
      context.log.info('Step done', {
        unit: (args[1] as Partial<Unit> | undefined)?.label,
        ms: Date.now() - started,
      });
      return result;
    } catch (error) {
      if (context.cancellationSignal.aborted) await context.cancelled;
      const failure = toFailure(error, heartbeat.unknownFailures);
      if (failure.type === 'Unexpected') heartbeat.unknownFailures++;
      context.heartbeat(heartbeat);
      throw failure;
    } finally {
      running--;
      clearInterval(timer);
    }
  };
}

/**
 * Heartbeats reach the command, but only a signal reaches the workflow and so the web UI. Each adds to the history,
 * so they grow rarer, with time and with the steps that are running: a week takes about sixty.
 */
export function reporter(index: number | undefined, heartbeat: Heartbeat): ActivityContext['report'] {
  const context = Context.current();
  const started = Date.now();
  let dueMs = FIRST_SIGNAL_MS;
  return (partial) => {
    heartbeat.partial = partial;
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
