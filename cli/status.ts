import type { Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import type { ListedGap } from '../activities/hn/coverage.js';
import { describeRange, type TimeRange } from '../activities/hn/ranges.js';
import { coverageOf, type Coverage } from '../activities/hn/status.js';
import { Lake } from '../activities/lake/lake.js';
import { sizeOf } from '../activities/lake/query.js';
import { catalog } from '../activities/views.js';
import type { ClusterFlags } from '../worker/cluster.js';
import { isServed } from '../worker/run-files.js';
import { withCluster, withLake, type LakeFlags } from './options.js';
import { mentionServe, schedulesOf, scheduleTable } from './schedule.js';
import { runsOf, runsTable } from './status-runs.js';
import { number, plural, print, printJson, table } from './terminal.js';

const RANGES_LISTED = 20;

export const describeGap = ({ time, types }: ListedGap): string =>
  `Gap: the second ${time} has more items of type ${types.join(', ')} than the API can list`;

function listed(ranges: TimeRange[], describe: (range: string) => string): string[] {
  const more = ranges.length - RANGES_LISTED;
  const lines = ranges.slice(0, RANGES_LISTED).map((range) => describe(describeRange(range)));
  return more > 0 ? [...lines, `and ${number(more)} more such ranges, which --json lists`] : lines;
}

function describeCoverage({ apiUrl, ranges, missing, notFinal, gaps, rejected, ids }: Coverage): string {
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

export function addStatus(command: Command): void {
  withCluster(withLake(command))
    .description("Show open runs, last results, schedules, each table's size and Hacker News coverage")
    .option('--json', 'print one JSON value')
    .action(async (flags: LakeFlags & ClusterFlags & { json?: boolean }) => {
      const lake = Lake.open(flags.dataPath);
      const [runs, tables, coverage] = await Promise.all([
        runsOf(lake, flags),
        Promise.all(catalog.tables.map((each) => sizeOf(lake, each))),
        coverageOf(lake),
      ]);
      const schedules = schedulesOf(lake);
      if (flags.json)
        return printJson({
          lake: lake.root,
          isServed: await isServed(lake),
          runs,
          schedules,
          tables,
          coverage,
        });
      print(`Lake: ${lake.root}`);
      if (runs.length > 0) print(runsTable(runs));
      if (schedules.length > 0) print(scheduleTable(schedules));
      await mentionServe(lake, schedules, flags.dataPath);
      print(
        table(
          ['table', 'rows', 'files', 'size'],
          tables.map((each) => [each.table, each.rows, each.files, prettyBytes(each.bytes)]),
        ),
      );
      coverage.map(describeCoverage).forEach(print);
    });
}
