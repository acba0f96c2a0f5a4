import prettyMs from 'pretty-ms';
import type { Lake } from '../../lib/lake/lake.js';
import { listSchedules, type ScheduleRecord } from '../../lib/lake/runs/schedules.js';
import { isoTime } from '../../lib/util/time.js';
import { nextTimes, type Timing } from '../../worker/client/timetable.js';
import { isServed } from '../../worker/server/run-files.js';
import { lakeFlag } from '../flags/options.js';
import { print, table } from './terminal.js';

export interface ListedSchedule extends ScheduleRecord {
  /** Absent while it is paused. */
  nextRun?: string;
}

export const schedulesOf = (lake: Lake): ListedSchedule[] =>
  listSchedules(lake)
    .filter(({ state }) => state !== 'removed')
    .map((schedule) => ({
      ...schedule,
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
