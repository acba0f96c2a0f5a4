import { Cron } from 'croner';
import type { ScheduleRecord } from '../../lib/lake/runs/schedules.js';

export type Timing = Pick<ScheduleRecord, 'everySeconds' | 'cron' | 'timeZone'>;

/** The cron expressions that Temporal and the croner package read in the same way. */
const PLAIN_CRON =
  /^(@(hourly|daily|weekly|monthly|yearly)|([\d*,/-]+ ){3}([\d*,/-]|[a-z]{3})+ ([\d*,/-]|[a-z]{3})+)$/i;

/** A schedule's next times. Throws where its cron expression or time zone is not valid. */
export function nextTimes({ everySeconds, cron, timeZone }: Timing, count: number): Date[] {
  if (cron === undefined) {
    // Temporal counts intervals from 1970.
    const everyMs = everySeconds! * 1000;
    return Array.from(
      { length: count },
      (_, i) => new Date((Math.floor(Date.now() / everyMs) + i + 1) * everyMs),
    );
  }
  if (!PLAIN_CRON.test(cron)) throw new Error('give five fields, such as "30 6 * * MON-FRI"');
  const [, , dayOfMonth = '*', , dayOfWeek = '*'] = cron.split(' ');
  // With both limited, cron runs on a day that matches either, and Temporal only on one that matches both.
  if (dayOfMonth !== '*' && dayOfWeek !== '*')
    throw new Error('limit the day of the month or the day of the week, not both');
  const times = new Cron(cron, { timezone: timeZone }).nextRuns(count);
  if (times.length === 0) throw new Error('it names a day that never comes');
  return times;
}
