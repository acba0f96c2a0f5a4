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

export const isoTime = (ms: number): string => new Date(ms).toISOString().replace('.000Z', 'Z');
