import {
  ScheduleNotFoundError,
  WorkflowNotFoundError,
  type Client,
  type ScheduleHandle,
  type ScheduleOptions,
} from '@temporalio/client';
import type { Lake } from '../../lib/lake/lake.js';
import { forgetSchedule, type ScheduleRecord } from '../../lib/lake/runs/schedules.js';
import { digest } from '../../lib/util/basics.js';
import { WORKFLOW_VERSION, workflowQueue } from '../../workflows/shared/protocol.js';
import { startOptions, type Request } from './requests.js';
import { nextTimes } from './timetable.js';

/** Temporal accepts no less. */
const MIN_CATCH_UP_MS = 10_000;

const temporalId = (lake: Lake, id: string): string => `${id}-${lake.id.slice(0, 8)}`;

export const scheduleHandle = (client: Client, lake: Lake, id: string): ScheduleHandle =>
  client.schedule.getHandle(temporalId(lake, id));

/** The longest time between two runs. After any time switched off, the last missed run is that recent. */
function longestGapMs(schedule: ScheduleRecord): number {
  const times = nextTimes(schedule, 100).map((time) => time.getTime());
  return Math.max(MIN_CATCH_UP_MS, ...times.slice(1).map((time, i) => time - times[i]!));
}

function optionsOf(
  lake: Lake,
  schedule: ScheduleRecord,
  revision: string,
): Omit<ScheduleOptions, 'scheduleId'> & { state: { paused: boolean } } {
  const { everySeconds, cron, timeZone } = schedule;
  return {
    spec: cron
      ? { cronExpressions: [cron], timezone: timeZone }
      : { intervals: [{ every: everySeconds! * 1000 }] },
    action: {
      type: 'startWorkflow',
      workflowType: schedule.name,
      workflowId: `scheduled-${temporalId(lake, schedule.id)}`,
      memo: { revision },
      ...startOptions(lake, schedule as Request),
    },
    policies: { overlap: 'SKIP', catchupWindow: longestGapMs(schedule) },
    state: { paused: schedule.state === 'paused' },
  };
}

/** No worker polls another version's queue, so a run left there would make every later one be skipped. */
async function endStrandedRuns(client: Client, lake: Lake, schedule: ScheduleHandle): Promise<void> {
  for (const { workflow } of (await schedule.describe()).info.runningActions) {
    const run = client.workflow.getHandle(workflow.workflowId);
    try {
      if ((await run.describe()).taskQueue !== workflowQueue(lake.id))
        await run.terminate('threadmill was upgraded');
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }
}

/** Makes Temporal's schedule match the lake's. One that has not changed is left alone, and so stays paused if the UI paused it. */
export async function syncSchedule(client: Client, lake: Lake, schedule: ScheduleRecord): Promise<void> {
  const handle = scheduleHandle(client, lake, schedule.id);
  const known = await handle.describe().catch((error: unknown) => {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  });
  if (schedule.state === 'removed') {
    if (known) await handle.delete();
    return forgetSchedule(lake, schedule.id);
  }
  const revision = digest(schedule, WORKFLOW_VERSION);
  const options = optionsOf(lake, schedule, revision);
  if (!known) await client.schedule.create({ scheduleId: handle.scheduleId, ...options });
  else if (known.action.memo?.revision !== revision) await handle.update(() => options);
  if (known) await endStrandedRuns(client, lake, handle);
}
