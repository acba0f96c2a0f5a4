import { CancellationScope, ContinueAsNew, isCancellation, workflowInfo } from '@temporalio/workflow';
import type { RunRecord } from '../../lib/lake/runs/runs.js';
import { rootCause, runActivities } from './activities.js';
import { WORKFLOW_VERSION } from './protocol.js';

const { openRun, closeRun } = runActivities;

const ERROR_CHARACTERS = 2000;

const numbersOf = (result: object): Record<string, number> =>
  Object.fromEntries(
    Object.entries(result).filter((entry): entry is [string, number] => typeof entry[1] === 'number'),
  );

/**
 * Notes a run's start and end in the lake, where `status` finds them with no server up. The memo `isRecorded`
 * means that the starter has noted the run. A command notes only its start, and a pipeline's record covers its
 * children wholly.
 */
export async function recorded<Result extends object>(
  input: unknown,
  run: () => Promise<Result>,
): Promise<Result> {
  const { parent, continuedFromExecutionRunId, workflowType: name, memo } = workflowInfo();
  if (parent && memo?.isRecorded) return run();
  const end = (ending: Pick<RunRecord, 'state' | 'counts' | 'error'>): Promise<void> =>
    CancellationScope.nonCancellable(() => closeRun(ending));

  // A command writes the record before it starts the run. A worker with a copy of the lake lacks that record, and
  // so refuses the work.
  if (!continuedFromExecutionRunId && !memo?.isRecorded)
    await openRun({ name, input, version: WORKFLOW_VERSION });
  let result: Result;
  try {
    result = await run();
  } catch (error) {
    if (error instanceof ContinueAsNew) throw error;
    await end(
      isCancellation(error)
        ? { state: 'stopped' }
        : { state: 'failed', error: rootCause(error).message.slice(0, ERROR_CHARACTERS) },
    );
    throw error;
  }
  await end({ state: 'done', counts: numbersOf(result) });
  return result;
}
