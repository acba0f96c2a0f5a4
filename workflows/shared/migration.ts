import { executeChild, isCancellation, sleep, workflowInfo } from '@temporalio/workflow';
import { rootCause } from './activities.js';

const LONGEST_WAIT_MS = 60_000;

/** Runs the lake's one migration, or where another run has started it, waits a while. The caller then plans again. */
export async function migrateFirst(workflowId: string): Promise<void> {
  try {
    await executeChild('migrate', {
      workflowId,
      args: [{}],
      workflowTaskTimeout: workflowInfo().taskTimeoutMs,
      staticSummary: "Upgrade the lake to this release's format",
    });
  } catch (error) {
    if ((error as Error).name !== 'WorkflowExecutionAlreadyStartedError')
      throw isCancellation(error) ? error : rootCause(error);
    // Looking ever more rarely keeps the history short beside a migration of hours.
    await sleep(Math.min(LONGEST_WAIT_MS, 500 + (Date.now() - workflowInfo().runStartTime.getTime()) / 10));
  }
}
