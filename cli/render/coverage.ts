import type { ListedGap } from '../../activities/hn/coverage.js';
import type { Coverage } from '../../activities/hn/status.js';
import { describeRange, type TimeRange } from '../../lib/util/ranges.js';
import { number, plural } from './terminal.js';

const RANGES_LISTED = 20;

export const describeGap = ({ time, types }: ListedGap): string =>
  `Gap: the second ${time} has more items of type ${types.join(', ')} than the API can list`;

function listed(ranges: TimeRange[], describe: (range: string) => string): string[] {
  const more = ranges.length - RANGES_LISTED;
  const lines = ranges.slice(0, RANGES_LISTED).map((range) => describe(describeRange(range)));
  return more > 0 ? [...lines, `and ${number(more)} more such ranges, which --json lists`] : lines;
}

export function describeCoverage({
  apiUrl,
  ranges,
  missing,
  notFinal,
  gaps,
  rejected,
  ids,
}: Coverage): string {
  const lines = [
    ...listed(
      ranges,
      (range) => `${range}: complete as indexed${gaps.length > 0 ? ', but for any gap below' : ''}`,
    ),
    ...listed(missing, (range) => `${range}: not fetched; hnBackfill fills it`),
    ...listed(notFinal, (range) => `${range}: not final, since the index can lag; hnSync reads it again`),
    ...gaps.map(describeGap),
    ...(rejected > 0
      ? [`Not stored: ${plural(rejected, 'hit')} that could not be read; see the rejects table`]
      : []),
    `${(ids.absentShare * 100).toFixed(1)}% of ids are absent (${number(ids.absent)} of ${number(ids.expected)}): ` +
      'the API omits dead and deleted items',
  ];
  return [`Hacker News coverage from ${apiUrl}`, ...lines].join('\n  ');
}
