import { BadRecord, quoted } from '../io/errors.js';
import { utcMs } from '../io/time.js';

export type DateOrder = 'day-first' | 'month-first';

const MONTHS = 'janfebmaraprmayjunjulaugsepoctnovdec';

const TIME =
  /(?:(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)? ?(?:Z|UTC|GMT|([+-])(\d\d):?(\d\d)?)?)?$/
    .source;
const YEAR_FIRST = new RegExp(`${/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)/.source}${TIME}`, 'i');
const YEAR_LAST = new RegExp(
  `${/^(\d\d?|[a-z]{3,9})[-/. ] ?(\d\d?|[a-z]{3,9})[-/.,]? ?(?<=\D)(\d{4}|\d\d)/.source}${TIME}`,
  'i',
);

/** The order that a date proves, `ambiguous` for one like 01/02/2024, and undefined where order plays no part. */
export function orderOf(text: string): DateOrder | 'ambiguous' | undefined {
  const [, first, second] = YEAR_LAST.exec(text) ?? [];
  const [a, b] = [Number(first), Number(second)];
  if (!a || !b || a === b) return undefined;
  return a > 12 ? 'day-first' : b > 12 ? 'month-first' : 'ambiguous';
}

/** True for a spelling that is never ambiguous. 01/01/2024 is not one: the next day's date is. */
export const needsNoOrder = (text: string): boolean =>
  YEAR_FIRST.test(text) || /[a-z]/i.test(YEAR_LAST.exec(text)?.slice(1, 3).join('') ?? '');

function monthNumber(text: string): number {
  const at = MONTHS.indexOf(text.slice(0, 3).toLowerCase());
  return Number(text) || (at % 3 === 0 ? at / 3 + 1 : 0);
}

function calendarDate(
  text: string,
  [, a, b, c]: string[],
  order: DateOrder | undefined,
): [number, number, number] {
  if (a!.length === 4 && Number(a)) return [Number(a), Number(b), Number(c)];
  const proven = orderOf(text);
  if (proven === 'ambiguous' && !order) {
    throw new BadRecord(`${quoted(text)} could have the day or the month first: set --date-order`);
  }
  const monthFirst = Number.isNaN(Number(a)) || (proven !== undefined && (order ?? proven) === 'month-first');
  // Stack Exchange has no posts from the last century.
  const year = Number(c) + (c!.length === 2 ? 2000 : 0);
  return monthFirst ? [year, monthNumber(a!), Number(b)] : [year, monthNumber(b!), Number(a)];
}

/** Reads the spellings of SEDE, BigQuery and spreadsheets. A time with no zone is UTC. */
export function parseDate(text: string, order: DateOrder | undefined): number {
  const match = YEAR_FIRST.exec(text) ?? YEAR_LAST.exec(text);
  if (match) {
    const [
      ,
      ,
      ,
      ,
      hours = 0,
      minutes = 0,
      seconds = 0,
      fraction = '',
      half,
      sign,
      zoneHours = 0,
      zoneMinutes = 0,
    ] = match;
    const hour =
      half && Number(hours) <= 12
        ? (Number(hours) % 12) + (half.toUpperCase() === 'PM' ? 12 : 0)
        : Number(hours);
    const ms = utcMs(...calendarDate(text, match, order), hour, Number(minutes), Number(seconds));
    const zone = (Number(zoneHours) * 60 + Number(zoneMinutes)) * (sign === '-' ? -60_000 : 60_000);
    if (ms !== undefined) return ms + Number(fraction.slice(0, 3).padEnd(3, '0')) - zone;
  }
  throw new BadRecord(`${quoted(text)} is not a date`);
}
