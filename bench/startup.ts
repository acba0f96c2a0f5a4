import { writeFileSync } from 'node:fs';
import { expecting, command, LAKE, startUp, threadmill, workflow } from './commands.js';
import { inTurn, measure, medians, race, type Measured } from './measure.js';
import { clear, round, type Benchmark } from './setup.js';
import { backfillOf, lastDays, NO_LIMIT, withStandIn, type Served } from './stand-in.js';
import { csvFile, TINY_ROWS, tinySnap } from './synthetic.js';

/** Every workflow on a tiny input, cold and under `serve`, and the commands that need no server. */
export const startup: Benchmark = async ({ seed, rounds }) => {
  const [csv, snap] = [await csvFile(seed, TINY_ROWS), await tinySnap(seed)];
  const config = `${csv.path}.pipeline.json`;
  const loading =
    (...args: string[]) =>
    () =>
      expecting({ written: TINY_ROWS }, workflow(...args));

  /** On a new lake, each has work to do that none before it has done. */
  const workflows = (served: Served): Promise<Record<string, Measured>> =>
    inTurn({
      soEtl: loading('soEtl', '--input', csv.path),
      soAnalyze: () => workflow('soAnalyze'),
      tfidf: () => workflow('tfidf'),
      wikiParse: loading('wikiParse', '--input', snap.path),
      wikiEditWars: () => workflow('wikiEditWars'),
      hnBackfill: loading(...backfillOf(served), ...NO_LIMIT),
      hnSync: () => workflow('hnSync', '--api-url', served.url, ...NO_LIMIT),
      hnUsers: () => workflow('hnUsers', '--api-url', served.url, ...NO_LIMIT),
      report: () => workflow('report'),
      verify: () => workflow('verify'),
      pipeline: () => workflow('pipeline', '--config', config),
    });

  async function underServe(served: Served): Promise<Record<string, Measured>> {
    const { child, ended } = await startUp('Serving', 'serve');
    return workflows(served).finally(() => (child.kill('SIGINT'), ended));
  }

  return () =>
    withStandIn({ seed, items: TINY_ROWS, ...lastDays(1) }, async (served) => {
      writeFileSync(config, JSON.stringify({ soEtl: { input: [csv.path], site: 'second' } }));
      const cold = await medians(rounds, () => (clear(LAKE), workflows(served)));
      const warm = await medians(rounds, () => (clear(LAKE), underServe(served)));
      const others = await race(rounds, {
        'start-workflow --help': () => measure(command('start-workflow', LAKE, '--help')),
        'threadmill --help': () => threadmill('--help'),
        query: () => threadmill('query', 'SELECT count(*) FROM so_posts'),
        status: () => threadmill('status'),
      });
      return Object.entries<Measured>({ ...cold, ...others }).map(([name, { seconds }]) => ({
        command: name,
        seconds: round(seconds, 2),
        ...(warm[name] && { 'under serve': round(warm[name].seconds, 2) }),
      }));
    });
};
