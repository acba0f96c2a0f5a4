import { BadRecord, quoted } from '../../lib/util/errors.js';
import { utcMs } from '../../lib/util/time.js';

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
  YEAR_FIRST.test(text) ||
  /^\d{5}/.test(text) ||
  /[a-z]/i.test(YEAR_LAST.exec(text)?.slice(1, 3).join('') ?? '');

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

const USUAL = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/;

/** A time in the Data Explorer's own spelling, which is quicker read by its digits' places. Undefined for any other. */
export function usualTime(text: string): number | undefined {
  if (!USUAL.test(text)) return undefined;
  const pair = (at: number): number => (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;
  return utcMs(pair(0) * 100 + pair(2), pair(5), pair(8), pair(11), pair(14), pair(17));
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

const DAY_MS = 86_400_000;
/** Spreadsheets count days from 30 December 1899, which makes 1 January 1970 this day. */
const SERIAL_OF_1970 = 25_569;
/** Between these, each unit gives numbers of its own size, so a number shows its unit. */
const [EARLIEST, LATEST] = [Date.UTC(2000, 0), Date.UTC(2100, 0)];

/** Reads a spreadsheet's serial day, `20140513`, or seconds, milli-, micro- or nanoseconds since 1970. */
export function timeOfNumber(text: string): number {
  const [whole = '', decimals = ''] = text.split(/[.,]/);
  const compact = /^(20\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d))?$/.exec(text);
  if (compact) {
    const [, year, month, day, hour = 0, minute = 0, second = 0] = compact;
    const ms = utcMs(Number(year), Number(month), Number(day), Number(hour), Number(minute), Number(second));
    if (ms !== undefined) return ms;
  }
  // With fewer than eight decimals a serial day cannot hold milliseconds, and 16:53:20 would read as 16:53:19.997.
  const step = decimals.length < 8 ? 1000 : 1;
  const ofSerial = Math.round(((Number(`${whole}.${decimals}`) - SERIAL_OF_1970) * DAY_MS) / step) * step;
  // Digits are cut as text, since a double does not hold all those of nanoseconds.
  const ofEpoch = [
    whole + decimals.padEnd(3, '0').slice(0, 3),
    whole,
    whole.slice(0, -3),
    whole.slice(0, -6),
  ];
  const ms = [ofSerial, ...ofEpoch.map(Number)].find((each) => each >= EARLIEST && each < LATEST);
  if (ms !== undefined) return ms;
  throw new BadRecord(
    `${quoted(text)} is not a date from 2000 to 2099, as a serial day or as time since 1970`,
  );
}
