import { writeFileSync } from 'node:fs';
import { postsXml } from '../data/synthetic/dump.js';
import { sedeCsv, syntheticPosts, type SyntheticPost } from '../data/synthetic/posts.js';
import { race, type Measured } from './measure.js';
import {
  clearLake,
  generated,
  load,
  peer,
  round,
  SEVEN_ZIP,
  workflow,
  type Benchmark,
  type Generated,
} from './setup.js';

const EXPORTS = 4;
const OVERLAP = 50;
/** Synthetic posts take about this much as XML. */
const XML_BYTES_A_POST = 1545;

/** The original study's whole job. Its exports were cut by view count, so each spans all ids, in no order. */
export const study: Benchmark = async ({ seed, scale, rounds }) => {
  const each = Math.round(50_000 * scale);
  const posts = EXPORTS * each - (EXPORTS - 1) * OVERLAP;
  let byViews: SyntheticPost[] | undefined;
  const files: Generated[] = [];
  for (let i = 0; i < EXPORTS; i++) {
    files.push(
      await generated(`study-${seed}-${scale}-${i}.csv`, () => {
        byViews ??= [...syntheticPosts({ seed, posts, idStep: 65e6 / posts })].sort(
          (a, b) => +b.ViewCount - +a.ViewCount || +a.Score - +b.Score || a.Body.length - b.Body.length,
        );
        return sedeCsv(byViews.slice(i * (each - OVERLAP)).slice(0, each));
      }),
    );
  }
  byViews = undefined;
  const input = files.map((file) => file.path);
  const config = `${input[0]}.pipeline.json`;
  writeFileSync(config, JSON.stringify({ soEtl: { input } }));

  async function threeCommands(): Promise<Measured> {
    const runs = [
      await load(posts, 'soEtl', '--input', ...input),
      await workflow('soAnalyze'),
      await workflow('tfidf'),
    ];
    return {
      seconds: runs.reduce((sum, run) => sum + run.seconds, 0),
      peakMb: Math.max(...runs.map((run) => run.peakMb)),
      stdout: '',
    };
  }
  return async () => {
    const results = await race(rounds, {
      'pipeline --config': () => (clearLake(), workflow('pipeline', '--config', config)),
      'soEtl, soAnalyze and tfidf, one by one': threeCommands,
    });
    console.log(
      `${EXPORTS * each} rows, ${round(files.reduce((sum, file) => sum + file.bytes, 0) / 1e6, 0)} MB of synthetic CSV`,
    );
    return Object.entries(results).map(([job, { seconds, peakMb }]) => ({
      job,
      seconds: round(seconds),
      'peak MB': round(peakMb, 0),
    }));
  };
};

export function postsArchive(seed: number, bytes: number): Promise<Generated & { posts: number }> {
  const posts = Math.round(bytes / XML_BYTES_A_POST);
  const pack = [peer('7z', 'p7zip-full'), ...SEVEN_ZIP, '-m0=bzip2:d=900k:pass=1', '-siPosts.xml'];
  return generated(
    `posts-${seed}-${posts}.7z`,
    () => postsXml(syntheticPosts({ seed, posts, idStep: 1.3 })),
    pack,
  ).then((file) => ({ ...file, posts }));
}
