// The paths that have no peer, each at a usual size and at ten times that. One round.
import { sedeCsv } from '../data/synthetic/posts.js';
import { snapRecords } from '../data/synthetic/snap.js';
import { expecting, LAKE, load, threadmill, workflow } from './commands.js';
import { generated } from './inputs.js';
import { installed } from './install.js';
import { inTurn, type Measured } from './measure.js';
import { quotient, round, type Benchmark } from './setup.js';
import { backfillOf, lastDays, NO_LIMIT, withStandIn } from './stand-in.js';
import { densePosts, postsFile, snapFolder, TINY_ROWS } from './synthetic.js';

interface Job {
  size: string;
  run: () => Promise<Measured>;
}

/** Syncs the last hour into a month that a backfill, which is not timed, has just fetched. */
const syncIntoMonth = (seed: number, items: number): Promise<Measured> =>
  withStandIn({ seed, items, ...lastDays(30) }, async (served) => {
    const to = served.to - 3600;
    const old = served.items.filter((item) => item.createdAt <= to).length;
    await load(old, ...backfillOf({ ...served, to }), ...NO_LIMIT);
    return expecting({ written: items - old }, workflow('hnSync', '--api-url', served.url, ...NO_LIMIT));
  });

/** The jobs in order, at `factor` times their usual sizes. Four of them work on the table that the one before loads. */
async function jobsAt(seed: number, factor: number): Promise<Record<string, Job>> {
  const scaled = (usual: number): number => Math.max(TINY_ROWS, Math.round(usual * factor));
  const [revisions, widePosts, files, posts, items] = [
    scaled(16_000),
    scaled(8000),
    scaled(200),
    scaled(16_000),
    scaled(36_000),
  ];
  const records = (): Iterable<string> => snapRecords({ seed, revisions });
  const plain = await generated(`snap-${seed}-${revisions}.txt`, records);
  const gzip = await generated(`snap-${seed}-${revisions}.gz`, records, [installed('gzip'), '-1']);
  const wide = await postsFile(seed, widePosts, 'utf16.xml', ['iconv', '-f', 'UTF-8', '-t', 'UTF-16LE']);
  const folder = await snapFolder(seed, files);
  const xml = await postsFile(seed, posts);
  const update = await generated(`update-${seed}.csv`, () =>
    sedeCsv(
      [...densePosts(seed, TINY_ROWS)].map((post) => ({ ...post, LastActivityDate: '2024-01-01 00:00:00' })),
    ),
  );
  const mb = ({ bytes }: { bytes: number }): string => `${round(bytes / 1e6, 0)} MB`;
  const onTable = (run: Job['run']): Job => ({ size: `${posts} posts`, run });
  return {
    'wikiParse --links': {
      size: mb(plain),
      run: () => load(revisions, 'wikiParse', '--links', '--input', plain.path),
    },
    'wikiParse, gzip': { size: mb(gzip), run: () => load(revisions, 'wikiParse', '--input', gzip.path) },
    'wikiParse, a folder': { size: `${files} files`, run: () => load(files, 'wikiParse', '--input', folder) },
    'soEtl, UTF-16': {
      size: `${widePosts} posts`,
      run: () => load(widePosts, 'soEtl', '--input', wide.path),
    },
    'soEtl, UTF-8': onTable(() => load(posts, 'soEtl', '--input', xml.path)),
    'export, as CSV': onTable(() =>
      expecting({ rows: posts }, threadmill('export', 'so/posts', '--out', `${LAKE}.csv`, '--json')),
    ),
    verify: onTable(() => expecting({ problemCount: 0 }, workflow('verify'))),
    'verify --deep': onTable(() => expecting({ problemCount: 0 }, workflow('verify', '--deep'))),
    [`soEtl, an update of ${TINY_ROWS} posts`]: onTable(() =>
      expecting({ duplicates: TINY_ROWS }, workflow('soEtl', '--input', update.path)),
    ),
    'hnSync into a month': { size: `${items} items`, run: () => syncIntoMonth(seed, items) },
  };
}

const timesOf = (jobs: Record<string, Job>): Promise<Record<string, Measured>> =>
  inTurn(Object.fromEntries(Object.entries(jobs).map(([name, { run }]) => [name, run])));

/** A growth above 10 is faster than the input's. */
export const scaling: Benchmark = async ({ seed, scale }) => {
  const [tiny, usual, tenfold] = [
    await jobsAt(seed, 0),
    await jobsAt(seed, scale),
    await jobsAt(seed, 10 * scale),
  ];
  return async () => {
    const times = [await timesOf(tiny), await timesOf(usual), await timesOf(tenfold)];
    return Object.entries(usual).map(([job, { size }]) => {
      const [start, one, ten] = times.map((all) => all[job]!) as [Measured, Measured, Measured];
      return {
        job,
        'usual size': size,
        'start-up': round(start.seconds, 2),
        seconds: round(one.seconds, 2),
        'at ten times': round(ten.seconds, 2),
        growth: quotient(ten.seconds, one.seconds, 1),
        'less start-up': quotient(ten.seconds - start.seconds, one.seconds - start.seconds, 1),
        'peak MB': `${round(one.peakMb, 0)}, ${round(ten.peakMb, 0)}`,
      };
    });
  };
};
