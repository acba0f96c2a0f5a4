import { namesIn, readJson, remove, writeJson } from '../files.js';
import type { Lake } from '../lake.js';

/** A schedule as the user asked for it. Temporal's copy is made from this one, which outlives its database. */
export interface ScheduleRecord {
  id: string;
  name: string;
  input: Record<string, unknown>;
  /** One of these two. */
  everySeconds?: number;
  cron?: string;
  timeZone?: string;
  /** The address of the user's cluster, if it runs on one. */
  cluster?: string;
  /** Its namespace there. */
  namespace?: string;
  /** `removed` lasts until the server has heard of it. */
  state: 'active' | 'paused' | 'removed';
  changedAt: string;
}

const pathOf = (lake: Lake, id: string): string => lake.path('_schedules', `${id}.json`);

export const listSchedules = (lake: Lake): ScheduleRecord[] =>
  namesIn(lake.path('_schedules'))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readJson<ScheduleRecord>(lake.path('_schedules', name)) ?? []);

export const saveSchedule = (lake: Lake, schedule: Omit<ScheduleRecord, 'changedAt'>): Promise<void> =>
  writeJson(pathOf(lake, schedule.id), { ...schedule, changedAt: new Date().toISOString() });

export const forgetSchedule = (lake: Lake, id: string): Promise<void> => remove(pathOf(lake, id));
