import { existsSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { EditWarsResult } from '../activities/wiki/wars/result.js';
import { LAST_DAY, plannedArticles, plannedRecords, type Article } from '../data/synthetic/busy-days.js';
import { race } from './measure.js';
import { generated, LAKE, load, round, workflowOn, type Benchmark } from './setup.js';

const REVISIONS = 20e6;
const LONGEST_ARTICLE = 1e6;

function* articles(seed: number, revisions: number): Generator<Article> {
  const everydayEdits = Math.min(LONGEST_ARTICLE, Math.round(revisions / 2));
  yield { pageId: 1, firstDay: LAST_DAY - 2400, everydayEdits };
  yield* plannedArticles({ seed, revisions: revisions - everydayEdits, busyShare: 0.03, firstPageId: 2 });
}

/** A lake of synthetic revisions, one article's million among them. It is kept between runs, and its input is not. */
export async function historyLake(seed: number, scale: number): Promise<string> {
  const lake = join(dirname(LAKE), `history-${seed}-${scale}`);
  if (existsSync(lake)) return lake;
  const input = await generated(`history-${seed}-${scale}.txt`, () =>
    plannedRecords(seed, articles(seed, REVISIONS * scale)),
  );
  await load(input.pieces, 'wikiParse', '--input', input.path, '--wiki', 'synthetic');
  renameSync(LAKE, lake);
  rmSync(input.path);
  return lake;
}

export const wars: Benchmark = async ({ seed, scale, rounds }) => {
  const lake = await historyLake(seed, scale);
  return async () => {
    const { ours } = await race(rounds, {
      ours: () => {
        rmSync(join(lake, '_analyses'), { recursive: true, force: true });
        return workflowOn(lake, 'wikiEditWars');
      },
    });
    const { population, counts, mostRevised } = JSON.parse(ours.stdout) as EditWarsResult;
    return [
      {
        job: 'wikiEditWars, whole command',
        revisions: population.rows,
        'longest article': mostRevised[0]!.edits,
        reverts: counts.reverts,
        seconds: round(ours.seconds),
        'peak MB': round(ours.peakMb, 0),
      },
    ];
  };
};
