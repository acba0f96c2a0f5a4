import prettyMs from 'pretty-ms';
import { isoTime } from '../activities/io/time.js';
import type { Lake } from '../activities/lake/lake.js';
import { listSchedules, type ScheduleRecord } from '../activities/lake/schedules.js';
import { isServed } from '../worker/run-files.js';
import { nextTimes, type Timing } from '../worker/timetable.js';
import { lakeFlag } from './options.js';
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
