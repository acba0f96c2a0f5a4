import { setTimeout as sleep } from 'node:timers/promises';
import { defaultPayloadConverter, type Client, type WorkflowHandle } from '@temporalio/client';
import type { Lake } from '../../lib/lake/lake.js';
import {
  PROGRESS_QUERY,
  workflowQueue,
  unitQueue,
  type Heartbeat,
  type Progress,
} from '../../workflows/shared/protocol.js';
import { createDisplay, type Sample } from '../render/progress.js';
import { say, shellWord } from '../render/terminal.js';
import type { Session } from './session.js';

const POLL_MS = 1000;
const RECOVERED_MS = 3000;
// Values of Temporal's enums.
const ACTIVITY_QUEUE = 2;
const STARTED = 2;

/** `closed` holds the stages shown as ended. A query would make the worker replay their whole history. */
export async function momentsOf(client: Client, id: string, closed = new Set<string>()): Promise<Sample[]> {
  if (closed.has(id)) return [];
  const handle = client.workflow.getHandle(id);
  const [{ finished: stage, children = [] }, { raw }] = await Promise.all([
    handle.query<Progress>(PROGRESS_QUERY),
    handle.describe(),
  ]);
  // The latest fault, unless the attempt after it has been going well for a while.
  const ms = (time?: { seconds?: unknown } | null): number => Number(time?.seconds ?? 0) * 1000;
  const waits = raw.pendingActivities
    ?.filter(({ lastFailure }) => lastFailure?.applicationFailureInfo)
    .filter(
      ({ state, lastStartedTime }) =>
        Number(state) !== STARTED || Date.now() - ms(lastStartedTime) < RECOVERED_MS,
    )
    .sort((a, b) => ms(b.lastAttemptCompleteTime) - ms(a.lastAttemptCompleteTime))[0]?.lastFailure?.message;
  for (const { heartbeatDetails } of raw.pendingActivities ?? []) {
    const [payload] = heartbeatDetails?.payloads ?? [];
    const { partial = {} } = payload ? defaultPayloadConverter.fromPayload<Heartbeat>(payload) : {};
    if (stage)
      for (const name of ['size', 'bytes', 'rows', 'rejected'] as const) stage[name] += partial[name] ?? 0;
  }
  const inner = await Promise.all(children.map((child) => momentsOf(client, child, closed)));
  return [...(stage ? [{ ...stage, id, at: Date.now(), waits: waits ?? undefined }] : []), ...inner.flat()];
}

/** On a user's cluster nothing happens until they start a worker, so say which. */
async function mentionMissingWorker(
  lake: Lake,
  { client, cluster }: Session,
  handle: WorkflowHandle,
): Promise<void> {
  const isPolled = async (name: string): Promise<boolean> => {
    const request = { namespace: cluster!.namespace, taskQueue: { name }, taskQueueType: ACTIVITY_QUEUE };
    return (await client.workflowService.describeTaskQueue(request)).pollers.length > 0;
  };
  const queue = workflowQueue(lake.id);
  const needsHn = /^(hn|pipeline)/.test(handle.workflowId);
  const namespace = cluster!.namespace === 'default' ? '' : ` --namespace ${shellWord(cluster!.namespace)}`;
  const start = `npx threadmill worker --address ${shellWord(cluster!.address)}${namespace} --data-path ${shellWord(lake.root)}`;
  if (!(await isPolled(queue)))
    say(`No worker serves this lake yet. Start one:\n  ${start}${needsHn ? ' --hn-requests' : ''}`);
  else if (needsHn && !(await isPolled(unitQueue(queue, 'hn')))) {
    say(`No worker makes Hacker News requests. Start one:\n  ${start} --hn-requests`);
  }
}

/** Shows a run's progress until `signal` aborts. */
export function watchProgress(
  lake: Lake,
  session: Session,
  handle: WorkflowHandle,
  signal: AbortSignal,
): void {
  const display = createDisplay();
  const closed = new Set<string>();
  signal.addEventListener('abort', () => display.stop());
  void (async () => {
    if (session.cluster) await mentionMissingWorker(lake, session, handle).catch(() => {});
    while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
      // A missed sample only makes the display late.
      const samples = await momentsOf(session.client, handle.workflowId, closed).catch(() => []);
      if (signal.aborted) return;
      for (const each of samples) {
        display.show(each);
        if (['done', 'failed', 'cancelled'].includes(each.phase)) closed.add(each.id);
      }
    }
  })();
}
