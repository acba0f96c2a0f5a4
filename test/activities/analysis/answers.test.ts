import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { drive, soAnalyze, soEtl, useTemp } from '../../support/drive.js';
import { userError, write } from '../ingest/support.js';

describe('an analysis', () => {
  const temp = useTemp();
  const load = (lake, id, site = 'unnamed') =>
    drive(soEtl, lake, {
      input: [write(temp.folder(), 'a.csv', `Id,Score,OwnerUserId,Title\n${id},1,${id},java`)],
      site,
    });
  const analyse = (lake, input = {}, options?) =>
    drive(soAnalyze, lake, { top: 5, term: 'java', postType: 'all', ...input }, options);
  const outcome = ({ units, mentions }) => ({ reused: units.reused, users: mentions.users });

  it('is reused only while its table and options are unchanged', async () => {
    const lake = temp.lake();
    await load(lake, 1);
    assert.deepEqual(outcome(await analyse(lake)), { reused: 0, users: 1 });
    assert.deepEqual(outcome(await analyse(lake)), { reused: 1, users: 1 });
    assert.deepEqual(outcome(await analyse(lake, { term: 'pig' })), { reused: 0, users: 0 });
    for (const [id, users] of [
      [2, 2],
      [600_000, 3],
    ]) {
      await load(lake, id);
      assert.deepEqual(outcome(await analyse(lake)), { reused: 0, users });
    }
    await load(lake, 3, 'other');
    assert.deepEqual(outcome(await analyse(lake, { site: 'unnamed' })), { reused: 1, users: 3 });
  });

  it('stores a manifest, also when every step runs twice', async () => {
    const lake = temp.lake();
    await load(lake, 1);
    const { manifest, population } = await analyse(lake, {}, { around: (_name, call) => call().then(call) });
    const { options, inputs, tables, result } = JSON.parse(readFileSync(lake.path(manifest), 'utf8'));
    assert.deepEqual(options, { site: 'unnamed', top: 5, term: 'java', postType: 'all' });
    assert.deepEqual(
      inputs.map(({ path }) => path),
      ['so/posts/unnamed/0000000000-0000499999.parquet'],
    );
    assert.deepEqual(tables, ['mentions', 'top_posts', 'top_users']);
    assert.deepEqual(population, {
      collection: 'unnamed',
      noun: 'post',
      rows: 1,
      users: 1,
      first: null,
      last: null,
    });
    assert.deepEqual(result.population, population);
  });

  it('reuses its units after a crash', async () => {
    const lake = temp.lake();
    await load(lake, 1);
    const around = (name, call) => (name === 'finish' ? Promise.reject(new Error('killed')) : call());
    await assert.rejects(analyse(lake, {}, { around }), /killed/);
    assert.deepEqual(outcome(await analyse(lake)), { reused: 1, users: 1 });
  });

  it('never pools sites, and says what to do where it has none to read', async () => {
    const lake = temp.lake();
    await assert.rejects(analyse(lake), userError('is empty', 'soEtl'));
    for (const site of ['a', 'b']) await load(lake, 1, site);
    await assert.rejects(analyse(lake), userError('more than one site', '--site: a, b'));
    await assert.rejects(analyse(lake, { site: 'c' }), userError('no site "c"'));
  });
});
