import type { Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import type { ListedGap } from '../activities/hn/coverage.js';
import { describeRange, type TimeRange } from '../activities/hn/ranges.js';
import { coverageOf, type Coverage } from '../activities/hn/status.js';
import { Lake } from '../activities/lake/lake.js';
import { sizeOf } from '../activities/lake/query.js';
import { catalog } from '../activities/views.js';
import { withLake, type LakeFlags } from './options.js';
import { number, print, printJson, table } from './terminal.js';

const RANGES_LISTED = 20;

export const describeGap = ({ time, types }: ListedGap): string =>
  `Gap: the second ${time} has more items of type ${types.join(', ')} than the API can list`;

function listed(ranges: TimeRange[], describe: (range: string) => string): string[] {
  const more = ranges.length - RANGES_LISTED;
  const lines = ranges.slice(0, RANGES_LISTED).map((range) => describe(describeRange(range)));
  return more > 0 ? [...lines, `and ${number(more)} more such ranges, which --json lists`] : lines;
}

function describeCoverage({ apiUrl, ranges, missing, notFinal, gaps, ids }: Coverage): string {
  const lines = [
    ...listed(
      ranges,
      (range) => `${range}: complete as indexed${gaps.length > 0 ? ', but for any gap below' : ''}`,
    ),
    ...listed(missing, (range) => `${range}: not fetched; hnBackfill fills it`),
    ...listed(notFinal, (range) => `${range}: not final, since the index can lag; hnSync reads it again`),
    ...gaps.map(describeGap),
    `${(ids.absentShare * 100).toFixed(1)}% of ids are absent (${number(ids.absent)} of ${number(ids.expected)}): ` +
      'the API omits dead and deleted items',
  ];
  return [`Hacker News coverage from ${apiUrl}`, ...lines].join('\n  ');
}

export function addStatus(command: Command): void {
  withLake(command)
    .description("Show each table's size, and which times of Hacker News the lake covers")
    .option('--json', 'print one JSON value')
    .action(async ({ dataPath, json }: LakeFlags & { json?: boolean }) => {
      const lake = Lake.open(dataPath);
      const tables = await Promise.all(catalog.tables.map((each) => sizeOf(lake, each)));
      const coverage = await coverageOf(lake);
      if (json) return printJson({ lake: lake.root, tables, coverage });
      const rows = tables.map((each) => [each.table, each.rows, each.files, prettyBytes(each.bytes)]);
      print(
        [
          `Lake: ${lake.root}`,
          table(['table', 'rows', 'files', 'size'], rows),
          ...coverage.map(describeCoverage),
        ].join('\n'),
      );
    });
}
