import { digits } from './bytes.js';

/** Milliseconds since 1970 for a UTC date and time, or undefined if the calendar has no such moment. */
export function utcMs(
  year: number,
  month: number,
  day: number,
  hour: number,
  minute: number,
  second: number,
): number | undefined {
  const ms = Date.UTC(year, month - 1, day, hour, minute, second);
  const real =
    year >= 1000 && month >= 1 && month <= 12 && day >= 1 && hour < 24 && minute < 60 && second < 60;
  return real && (day <= 28 || ms < Date.UTC(year, month, 1)) ? ms : undefined;
}

/** The time at `at`, where its 19 bytes are spelled as in `2008-01-03T12:30:00`. */
export function isoSecondAt(bytes: Buffer, at: number): number | undefined {
  const isPunctuated =
    bytes[at + 4] === 0x2d &&
    bytes[at + 7] === 0x2d &&
    bytes[at + 10] === 0x54 &&
    bytes[at + 13] === 0x3a &&
    bytes[at + 16] === 0x3a;
  const hour = digits(bytes, at + 11, at + 13);
  const minute = digits(bytes, at + 14, at + 16);
  const second = digits(bytes, at + 17, at + 19);
  if (!isPunctuated || (hour | minute | second) < 0) return undefined;
  return utcMs(
    digits(bytes, at, at + 4),
    digits(bytes, at + 5, at + 7),
    digits(bytes, at + 8, at + 10),
    hour,
    minute,
    second,
  );
}

export const isoTime = (ms: number): string => new Date(ms).toISOString().replace('.000Z', 'Z');
