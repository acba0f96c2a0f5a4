import prettyMs from 'pretty-ms';
import type { Lake } from '../../lib/lake/lake.js';
import { listSchedules, type ScheduleRecord } from '../../lib/lake/runs/schedules.js';
import { isoTime } from '../../lib/util/time.js';
import type { ClusterFlags } from '../../worker/client/cluster.js';
import { nextTimes, type Timing } from '../../worker/client/timetable.js';
import { isServed } from '../../worker/server/run-files.js';
import { lakeFlag } from '../flags/options.js';
import { withRunningServer } from '../run/session.js';
import { print, say, table } from './terminal.js';

const ANSWER_MS = 5000;

export interface ListedSchedule extends Omit<ScheduleRecord, 'namespaceId' | 'isSent'> {
  /** A paused schedule has no next run. */
  nextRun?: string;
}

/** Brings the lake's schedules up to date with the web UI, on each server that is up. */
export async function refreshSchedules(lake: Lake, flags: ClusterFlags): Promise<void> {
  const oneOnEachServer = new Map(
    listSchedules(lake).map((each) => [`${each.cluster} ${each.namespace}`, each]),
  );
  for (const schedule of oneOnEachServer.values()) {
    const { cluster } = schedule;
    const failures = await withRunningServer(lake, flags, schedule, async ({ client }) => {
      const { followSchedules } = await import('../../worker/client/schedules.js');
      return client.withDeadline(Date.now() + ANSWER_MS, () => followSchedules({ client, cluster }, lake));
    }).catch(() => [
      `${cluster ?? 'Temporal'} does not answer, so its schedules are as they were last seen.`,
    ]);
    failures?.forEach(say);
  }
}

export const schedulesOf = (lake: Lake): ListedSchedule[] =>
  listSchedules(lake)
    .filter(({ state }) => state !== 'removed')
    .map((schedule) => ({
      ...schedule,
      namespaceId: undefined,
      isSent: undefined,
      nextRun: schedule.state === 'active' ? isoTime(nextTimes(schedule, 1)[0]!.getTime()) : undefined,
    }));

export const describeTiming = ({ everySeconds, cron, timeZone }: Timing): string =>
  cron ? `${cron} (${timeZone})` : `every ${prettyMs(everySeconds! * 1000)}`;

export const scheduleTable = (schedules: ListedSchedule[]): string =>
  table(
    ['schedule', 'workflow', 'when', 'next run'],
    schedules.map((each) => [each.id, each.name, describeTiming(each), each.nextRun ?? 'paused']),
  );

export async function mentionServe(lake: Lake, schedules: ScheduleRecord[], dataPath: string): Promise<void> {
  if (schedules.every(({ cluster }) => cluster) || (await isServed(lake))) return;
  print(`Schedules run only while the server does. Start it: npx threadmill serve${lakeFlag(dataPath)}`);
}
