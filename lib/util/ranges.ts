// Workflows use this file too, so it imports nothing.

/** Seconds since 1970, both included. Empty where `to` is below `from`. */
export interface TimeRange {
  from: number;
  to: number;
}

export const secondsIn = (ranges: TimeRange[]): number =>
  ranges.reduce((seconds, { from, to }) => seconds + Math.max(0, to - from + 1), 0);

export const overlaps = (a: TimeRange, b: TimeRange): boolean => a.from <= b.to && b.from <= a.to;

const iso = (second: number): string => new Date(second * 1000).toISOString().replace('.000', '');

export const describeRange = ({ from, to }: TimeRange): string => `${iso(from)} to ${iso(to)}`;

/** Such as `2019-03-01 – 2019-03-09`. A range of a day or less shows the time too. */
export function labelOfRange(range: TimeRange): string {
  const length = secondsIn([range]) > 86_400 ? 10 : 16;
  return [range.from, range.to].map((second) => iso(second).slice(0, length).replace('T', ' ')).join(' – ');
}

/** The same seconds as the fewest ranges, oldest first. */
export function union(ranges: TimeRange[]): TimeRange[] {
  const merged: TimeRange[] = [];
  for (const { from, to } of ranges
    .filter((range) => range.from <= range.to)
    .sort((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && from <= last.to + 1) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  return merged;
}

/** The seconds of `ranges` that are not in `taken`, oldest first. */
export function subtract(ranges: TimeRange[], taken: TimeRange[]): TimeRange[] {
  const holes = union(taken);
  return union(ranges).flatMap((range) => {
    const left: TimeRange[] = [];
    let { from } = range;
    for (const hole of holes.filter((candidate) => overlaps(candidate, range))) {
      left.push({ from, to: hole.from - 1 });
      from = hole.to + 1;
    }
    return union([...left, { from, to: range.to }]);
  });
}

/** At most `parts` ranges of about equal length, newest first. */
export function split({ from, to }: TimeRange, parts: number): TimeRange[] {
  const width = Math.ceil((to - from + 1) / Math.max(1, parts));
  const pieces: TimeRange[] = [];
  for (let end = to; end >= from; end -= width)
    pieces.push({ from: Math.max(from, end - width + 1), to: end });
  return pieces;
}
