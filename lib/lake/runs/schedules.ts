import { takeLock } from '../../util/lock.js';
import { namesIn, readJson, remove, writeJson } from '../files.js';
import type { Lake } from '../lake.js';

const LOCK_WAIT_MS = 10_000;

/**
 * The lake's copy of a schedule. It carries a change to a server that is not up, and restores the schedule after the
 * server has lost its database. At all other times the server's schedule is the true one, and this copy follows it.
 */
export interface ScheduleRecord {
  id: string;
  name: string;
  input: Record<string, unknown>;
  /** A schedule has either `everySeconds` or `cron`. */
  everySeconds?: number;
  cron?: string;
  timeZone?: string;
  /** The address of the user's cluster, if it runs on one. */
  cluster?: string;
  /** Its namespace on that cluster. */
  namespace?: string;
  /** A schedule stays `removed` until the server has deleted it too. */
  state: 'active' | 'paused' | 'removed';
  changedAt: string;
  /** The id of the namespace that it was created in. A new database gives its namespaces new ids. */
  namespaceId?: string;
  /** True once the server has the last change that a command made. */
  isSent?: boolean;
}

const pathOf = (lake: Lake, id: string): string => lake.path('_schedules', `${id}.json`);

export const readSchedule = (lake: Lake, id: string): ScheduleRecord | undefined =>
  readJson(pathOf(lake, id));

export const listSchedules = (lake: Lake): ScheduleRecord[] =>
  namesIn(lake.path('_schedules'))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readJson<ScheduleRecord>(lake.path('_schedules', name)) ?? []);

/**
 * Replaces a schedule with what `update` gives, or deletes it if that is nothing. Commands and the worker take turns,
 * so that neither undoes the other's change.
 */
export async function updateSchedule(
  lake: Lake,
  id: string,
  update: (present: ScheduleRecord | undefined) => Promise<ScheduleRecord | undefined>,
): Promise<void> {
  // A holder that hangs must not block the others for good, so they go on without the lock after a while.
  const lock = await takeLock(lake.path('_work', 'run', `schedule-${id}.lock`), { waitMs: LOCK_WAIT_MS });
  try {
    const present = JSON.stringify(readSchedule(lake, id));
    const updated = await update(readSchedule(lake, id));
    const isOvertaken = JSON.stringify(readSchedule(lake, id)) !== present;
    if (isOvertaken || JSON.stringify(updated) === present) return;
    await (updated ? writeJson(pathOf(lake, id), updated) : remove(pathOf(lake, id)));
  } finally {
    lock?.release();
  }
}

/** Saves a command's change, for the server to take over. */
export const saveSchedule = (lake: Lake, schedule: Omit<ScheduleRecord, 'changedAt'>): Promise<void> =>
  updateSchedule(lake, schedule.id, () =>
    Promise.resolve({ ...schedule, changedAt: new Date().toISOString(), isSent: false }),
  );
