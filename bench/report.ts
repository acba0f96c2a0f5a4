import { join } from 'node:path';
import type { ReportResult } from '../activities/report/activities.js';
import type { EditWarsResult } from '../activities/wiki/wars/result.js';
import { workflowOn } from './commands.js';
import { race } from './measure.js';
import { clear, round, type Benchmark } from './setup.js';
import { historyLake } from './wars.js';

export const report: Benchmark = async ({ seed, scale, rounds }) => {
  const lake = await historyLake(seed, scale);
  return async () => {
    const { population } = JSON.parse((await workflowOn(lake, 'wikiEditWars')).stdout) as EditWarsResult;
    const jobs = await race(rounds, {
      'report, whole command': () => {
        clear(join(lake, '_work/report'), join(lake, '_analyses/countries'));
        return workflowOn(lake, 'report');
      },
      'again, on the unchanged lake': () => workflowOn(lake, 'report'),
    });
    return Object.entries(jobs).map(([job, { stdout, seconds, peakMb }]) => ({
      job,
      revisions: population.rows,
      'file MB': round((JSON.parse(stdout) as ReportResult).bytes / 1e6, 2),
      seconds: round(seconds),
      'peak MB': round(peakMb, 0),
    }));
  };
};
