import { IS_VALID_POST } from '../activities/so/table.js';
import { stopTokens } from '../activities/text/stop-words.js';
import { postsXml } from '../data/synthetic/dump.js';
import { firstRow, rowsOf } from './checksums.js';
import { analyse, COLLECTION } from './commands.js';
import { duel, megabytes } from './duel.js';
import { generatedLake } from './inputs.js';
import { python } from './install.js';
import { round, type Benchmark } from './setup.js';
import { densePosts, TINY_ROWS } from './synthetic.js';

/** The titles and bodies of valid posts, over all synthetic ones. */
const TEXT_BYTES_A_POST = 1060;

/** Every user's terms, from 2 GB of titles and bodies. */
export const tfidf: Benchmark = async ({ seed, scale, rounds }) => {
  const lakeOf = (posts: number): Promise<string> =>
    generatedLake(
      `posts-${seed}-${posts}-lake`,
      postsXml(densePosts(seed, posts)),
      'soEtl',
      '--site',
      COLLECTION,
    );
  const [lake, tiny] = [await lakeOf(Math.round((2e9 * scale) / TEXT_BYTES_A_POST)), await lakeOf(TINY_ROWS)];
  const peer = { name: 'scikit-learn', command: python('tfidf.py') };
  const stopWords = [...stopTokens()].join(' ');

  return async () => {
    const { posts, bytes } = await firstRow<{ posts: number; bytes: number }>(`
      SELECT count(*) AS posts, sum(strlen(concat(title, body)))::BIGINT AS bytes
      FROM ${rowsOf(lake, 'so/posts/**')} WHERE ${IS_VALID_POST}`);
    console.log(`${posts} valid posts with ${round(bytes / 1e6, 0)} MB of titles and bodies`);
    return duel(rounds, {
      input: { args: [lake, stopWords] },
      tiny: { args: [tiny, stopWords] },
      speed: megabytes(bytes),
      ours: ({ args }) => analyse(args[0]!, 'tfidf', '--all', '--weighting', 'sklearn'),
      peers: [peer],
      // Sums of floats differ in their last digits with the order of their terms.
      tables: [
        {
          folders: 'text/tfidf/**',
          name: 'tfidf',
          key: 'key, term',
          columns: '* REPLACE (round(score, 6) AS score)',
        },
      ],
      lake,
    });
  };
};
