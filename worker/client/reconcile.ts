import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import type { Lake } from '../../lib/lake/lake.js';
import { closeRun, listRuns, type RunRecord } from '../../lib/lake/runs/runs.js';
import { listSchedules } from '../../lib/lake/runs/schedules.js';
import { errorMessage } from '../../lib/util/errors.js';
import { WORKFLOW_VERSION } from '../../workflows/shared/protocol.js';
import { startOptions, type Request } from './requests.js';
import { syncSchedule } from './schedules.js';

export interface ServerState {
  /** The address of the user's cluster, if it is one. */
  cluster?: string;
  /** True where the server could not go on with its old database. */
  lostItsRuns?: boolean;
}

/** Ends a run on the server, if it is open there. */
export async function terminate(client: Client, id: string, reason: string): Promise<void> {
  await client.workflow
    .getHandle(id)
    .terminate(reason)
    .catch((error: unknown) =>
      error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error as Error),
    );
}

export async function isRunning(client: Client, id: string): Promise<boolean> {
  try {
    return (await client.workflow.getHandle(id).describe()).status.name === 'RUNNING';
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}

/** Returns what the user should know, if anything. */
async function reconcileRun(
  client: Client,
  lake: Lake,
  run: RunRecord,
  { cluster, lostItsRuns }: ServerState,
): Promise<string | undefined> {
  const isOutdated = run.version !== WORKFLOW_VERSION;
  if (run.state === 'stopping' || isOutdated)
    await terminate(client, run.id, isOutdated ? 'threadmill was upgraded' : 'Cancelled');
  if (run.state === 'open' && (isOutdated || lostItsRuns)) {
    await client.workflow
      .start(run.name, { workflowId: run.id, ...startOptions(lake, run as Request) })
      .catch((error: unknown) =>
        error instanceof WorkflowExecutionAlreadyStartedError ? undefined : Promise.reject(error as Error),
      );
    const cause = isOutdated
      ? 'was started by another version of threadmill'
      : "was in Temporal's old database";
    return `The run ${run.id} ${cause}. It starts again from the lake's receipts.`;
  }
  // On a cluster, a command may have noted its run and be about to start it.
  const isJustNoted = cluster && run.state === 'open' && Date.now() - Date.parse(run.startedAt) < 60_000;
  if (!isJustNoted && !(await isRunning(client, run.id))) await closeRun(lake, run.id, { state: 'stopped' });
  return undefined;
}

/** Tells the server what happened in the lake while it was away. Runs before any work does. Returns notes for the user. */
export async function reconcile(client: Client, lake: Lake, server: ServerState): Promise<string[]> {
  const notes: string[] = [];
  const isHere = ({ cluster, namespace }: Pick<RunRecord, 'cluster' | 'namespace'>): boolean =>
    cluster === server.cluster && (!namespace || namespace === client.options.namespace);
  if (server.lostItsRuns)
    notes.push(
      'Temporal could not go on with its database, which is set aside in _temporal. Schedules are kept.',
    );
  for (const run of listRuns(lake)) {
    if (!isHere(run) || (run.state !== 'open' && run.state !== 'stopping')) continue;
    const note = await reconcileRun(client, lake, run, server);
    if (note) notes.push(note);
  }
  for (const schedule of listSchedules(lake).filter(isHere)) {
    await syncSchedule(client, lake, schedule).catch((error: unknown) =>
      notes.push(
        `Temporal refused the schedule ${schedule.id}: ${errorMessage((error as Error).cause ?? error)}`,
      ),
    );
  }
  return notes;
}
