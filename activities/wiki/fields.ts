import { BadRecord, quoted } from '../io/errors.js';
import { utcMs } from '../io/time.js';

export function wholeNumber(text: string, what: string): number {
  if (!/^\s*\d{1,15}\s*$/.test(text)) throw new BadRecord(`${what} is ${quoted(text)}, not a whole number`);
  return +text;
}

export function parseTimestamp(text: string): number {
  const parts = /^\s*(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)Z\s*$/.exec(text);
  const ms = parts && utcMs(+parts[1]!, +parts[2]!, +parts[3]!, +parts[4]!, +parts[5]!, +parts[6]!);
  if (typeof ms !== 'number') throw new BadRecord(`${quoted(text)} is an impossible time`);
  return ms;
}
