import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApplicationFailure,
  ActivityFailure,
  CancelledFailure,
  ChildWorkflowFailure,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type Client,
  type WorkflowHandle,
} from '@temporalio/client';
import { digest } from '../activities/io/digest.js';
import { UserError } from '../activities/io/errors.js';
import type { Lake } from '../activities/lake/lake.js';
import type { WorkflowName } from '../workflows/inputs.js';
import { RESUMED_SIGNAL, WORKFLOW_VERSION, workflowQueue } from '../workflows/protocol.js';

/** How long a run stands still after its worker was killed in the middle of a workflow task. */
const WORKFLOW_TASK_TIMEOUT = '5s';
const CANCEL_MS = 800;

export interface Request {
  name: WorkflowName;
  input: Record<string, unknown>;
}

/** The same command on the same lake has the same id, which is how it finds its open run. */
export function workflowIdOf(lake: Lake, { name, input }: Request): string {
  const [first] = (input.input ?? []) as string[];
  const about = first
    ? `-${basename(first.replace(/(?<=^https?:.*)[?#].*/i, ''))
        .replace(/[^\w.-]+/g, '_')
        .slice(0, 40)}`
    : '';
  return `${name}${about}-${digest(lake.id, WORKFLOW_VERSION, input).slice(0, 12)}`;
}

/** Cancels a run, and makes sure that it is closed: left open, it would wake with the next command. */
export async function cancel(handle: WorkflowHandle): Promise<void> {
  const closed = handle.result().then(
    () => true,
    () => true,
  );
  await handle.cancel();
  if (!(await Promise.race([closed, sleep(CANCEL_MS, false)])))
    await handle.terminate('Stopped from the command line');
}

export async function startOrAttach(
  client: Client,
  lake: Lake,
  request: Request,
  isAlone: boolean,
): Promise<{ handle: WorkflowHandle; wasOpen: boolean }> {
  const workflowId = workflowIdOf(lake, request);
  try {
    const options = {
      workflowId,
      taskQueue: workflowQueue(lake.id),
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    } as const;
    return {
      handle: await client.workflow.start(request.name, { ...options, args: [request.input] }),
      wasOpen: false,
    };
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
  const handle = client.workflow.getHandle(workflowId);
  if ((await handle.describe()).raw.workflowExtendedInfo?.cancelRequested) {
    await cancel(handle).catch(() => {});
    return startOrAttach(client, lake, request, isAlone);
  }
  // The run may have closed just now, and then its result stands.
  if (isAlone) await handle.signal(RESUMED_SIGNAL, Date.now()).catch(() => {});
  return { handle, wasOpen: true };
}

export async function resultOf(handle: WorkflowHandle): Promise<unknown> {
  try {
    return await handle.result();
  } catch (error) {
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
