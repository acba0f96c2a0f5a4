import type { Command } from 'commander';
import prettyBytes from 'pretty-bytes';
import { coverageOf } from '../activities/hn/status.js';
import { Lake } from '../activities/lake/lake.js';
import { sizeOf } from '../activities/lake/query.js';
import { catalog } from '../activities/views.js';
import type { ClusterFlags } from '../worker/cluster.js';
import { isServed } from '../worker/run-files.js';
import { describeCoverage } from './coverage.js';
import { withCluster, withLake, type LakeFlags } from './options.js';
import { mentionServe, schedulesOf, scheduleTable } from './schedule-list.js';
import { runsOf, runsTable } from './status-runs.js';
import { print, printJson, table } from './terminal.js';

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
