import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApplicationFailure,
  ActivityFailure,
  CancelledFailure,
  ChildWorkflowFailure,
  isGrpcDeadlineError,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type Client,
  type WorkflowHandle,
} from '@temporalio/client';
import type { Lake } from '../../lib/lake/lake.js';
import { closeRun, openRun } from '../../lib/lake/runs/runs.js';
import { UserError } from '../../lib/util/errors.js';
import { isRunning, terminate } from '../../worker/client/reconcile.js';
import { startOptions, workflowIdOf, type Request } from '../../worker/client/requests.js';
import { RESUMED_SIGNAL, WORKFLOW_VERSION } from '../../workflows/shared/protocol.js';
import type { Session } from './session.js';

const CANCEL_MS = 800;

/** Cancels a run, and makes sure that it is closed: left open, it would wake with the next command. */
export async function cancel(client: Client, lake: Lake, id: string): Promise<void> {
  if (await isRunning(client, id)) {
    const handle = client.workflow.getHandle(id);
    const closed = handle.result().then(
      () => true,
      () => true,
    );
    // It may close by itself at any moment.
    await handle.cancel().catch(() => {});
    if (!(await Promise.race([closed, sleep(CANCEL_MS, false)])))
      await terminate(client, id, 'Stopped from the command line');
  }
  await closeRun(lake, id, { state: 'stopped' });
}

export async function startOrAttach(
  session: Session,
  lake: Lake,
  request: Request,
  isAlone: boolean,
): Promise<{ handle: WorkflowHandle; wasOpen: boolean }> {
  const { client, cluster } = session;
  const workflowId = workflowIdOf(lake, request);
  const options = startOptions(lake, request);
  await openRun(lake, {
    ...request,
    id: workflowId,
    version: WORKFLOW_VERSION,
    cluster: cluster?.address,
    namespace: cluster?.namespace,
  });
  try {
    return {
      handle: await client.workflow.start(request.name, {
        ...options,
        workflowId,
        memo: { isRecorded: true },
      }),
      wasOpen: false,
    };
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
  const handle = client.workflow.getHandle(workflowId);
  const { raw, taskQueue } = await handle.describe();
  // No worker of this version polls another version's queue.
  if (raw.workflowExtendedInfo?.cancelRequested || taskQueue !== options.taskQueue) {
    await cancel(client, lake, workflowId);
    return startOrAttach(session, lake, request, isAlone);
  }
  // The run may have closed just now, and then its result stands.
  if (isAlone) await handle.signal(RESUMED_SIGNAL, Date.now()).catch(() => {});
  return { handle, wasOpen: true };
}

export async function resultOf(handle: WorkflowHandle): Promise<unknown> {
  try {
    return await handle.result();
  } catch (error) {
    // The long poll runs out where the machine has slept.
    if (isGrpcDeadlineError(error)) return resultOf(handle);
    if (!(error instanceof WorkflowFailedError)) throw error;
    let { cause } = error;
    while (cause instanceof ActivityFailure || cause instanceof ChildWorkflowFailure) cause = cause.cause;
    if (cause instanceof CancelledFailure || cause instanceof TerminatedFailure) {
      throw new UserError(
        'The run was stopped from elsewhere. Finished units are kept.\nRun the same command to go on.',
      );
    }
    const advice =
      cause instanceof ApplicationFailure && cause.type === 'Unexpected'
        ? '\nFinished units are kept. Run the same command to try again.'
        : '';
    throw new UserError(`${cause?.message ?? error.message}${advice}`);
  }
}
