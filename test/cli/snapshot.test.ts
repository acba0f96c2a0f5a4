import assert from 'node:assert/strict';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { Lake } from '../../lib/lake/lake.js';
import { snapshotsIn } from '../activities/analysis/support.js';
import { run } from '../activities/report/support.js';
import { jsonOf, kill, processesIn, until, useCli } from '../support/cli.js';
import { pidsOf } from './support.js';

const POSTS = 50_000;

describe('an analysis after kill -9 @slow', () => {
  const cli = useCli();
  const argsFor = (lake) => ['tfidf', '--all', '--data-path', lake.root];

  function load(lake, from, length) {
    const posts = Array.from({ length }, (_, i) => `${from + i},${i % 5000},1,word${i} other${i % 77}\n`);
    writeFileSync(cli.path(`from-${from}.csv`), `Id,OwnerUserId,Score,Title\n${posts.join('')}`);
    return run(lake, 'soEtl', { input: [cli.path(`from-${from}.csv`)], site: 'site' });
  }

  /** Gives a lake whose command, supervisor and server were killed after the first unit of an analysis. */
  async function killedLake(name) {
    const lake = Lake.openOrCreate(cli.path(name));
    await load(lake, 1, POSTS);
    const command = cli.start('start-workflow', argsFor(lake));
    const stored = () =>
      existsSync(lake.path('_analyses')) ? readdirSync(lake.path('_analyses'), { recursive: true }) : [];
    await command.reaches('a unit is done', () =>
      stored().some((path) => path.endsWith('gathering-text-0.json')),
    );
    const { supervisor, server } = pidsOf(lake.root);
    for (const pid of [supervisor, command.child.pid, server]) kill(pid);
    await until('all three have ended', () => processesIn(lake.root).length === 0);
    assert.equal(snapshotsIn(lake).length, 1);
    return lake;
  }

  it('goes on from its finished units, and prints the note on a cut export', async () => {
    const lake = await killedLake('same');
    const ended = await cli.workflow(...argsFor(lake), '--json');
    const { population, units } = jsonOf(ended);
    assert.match(ended.stderr, /^Resuming /m);
    assert.doesNotMatch(ended.stderr, /runs again/);
    assert.deepEqual([population.rows, units.reused > 0, snapshotsIn(lake)], [POSTS, true, []]);
    for (const args of [
      ['tfidf', '--all'],
      ['soAnalyze'],
      ['report'],
      ['soEtl', '--input', 'from-1.csv', '--site', 'site'],
    ])
      assert.match(
        (await cli.workflow(...args, '--data-path', lake.root)).stdout,
        /^from-1\.csv has exactly 50,000 records/m,
      );
  });

  it('gives the next command the rows that were loaded since', async () => {
    const lake = await killedLake('changed');
    await load(lake, POSTS + 1, 7);
    const ended = await cli.workflow(...argsFor(lake), '--json');
    const { population, isCurrent } = jsonOf(ended);
    assert.match(ended.stderr, /^Resuming .*runs again on the present rows/ms);
    assert.deepEqual([population.rows, isCurrent, snapshotsIn(lake)], [POSTS + 7, true, []]);
  });

  it('loses its snapshot when it is cancelled', async () => {
    const lake = await killedLake('cancelled');
    assert.equal((await cli.threadmill('cancel', '--data-path', lake.root)).status, 0);
    assert.deepEqual(snapshotsIn(lake), []);
  });
});
