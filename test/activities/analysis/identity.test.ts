import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sealOf } from '../../../lib/formats/parquet/seal.js';
import { scan } from '../../../lib/lake/db/sql.js';
import { writeParquet } from '../../../lib/lake/files.js';
import { useTemp } from '../../support/drive.js';
import { reportOf, run, war } from '../report/support.js';
import { copyOf, loadPosts, loadWiki } from './support.js';

const ANALYSES = [
  ['soAnalyze', { term: 'pig' }],
  ['soAnalyze', { term: 'hive' }],
  ['soAnalyze', { term: 'hadoop' }],
  ['tfidf', {}],
  ['wikiEditWars', { minEdits: 5 }],
];

describe('stored answers', () => {
  const temp = useTemp();
  let lake, results, report;

  before(async () => {
    lake = temp.lake();
    await loadPosts(temp, lake, [
      [1, 1, 5, 'hadoop pig'],
      [2, 2, 3, 'hive'],
      ['three', 2, 3, 'a reject'],
    ]);
    await loadWiki(temp, lake, war(1, 'First', ['Ann', 'Bob', 'ip:130.237.28.40']));
    results = [];
    for (const [name, input] of ANALYSES) results.push(await run(lake, name, input));
    report = await reportOf(lake);
  });

  it('are reused in a copy of the lake, whose report is the same', async () => {
    const copy = copyOf(temp, lake);
    const again = await reportOf(copy);
    assert.deepEqual([again.missing, again.units.reused], [[], report.units.total]);
    assert.equal(again.text, report.text);
    for (const [i, [name, input]] of ANALYSES.entries()) {
      const { total } = results[i].units;
      assert.deepEqual(await run(copy, name, input), { ...results[i], units: { total, reused: total } });
    }
  });

  it('are checked by verify in a copy', async () => {
    const copy = copyOf(temp, lake);
    assert.deepEqual((await run(copy, 'verify')).problems, []);
    const table = join(dirname(results[0].manifest), 'top_posts');
    rmSync(copy.path(table), { recursive: true });
    assert.deepEqual(
      (await run(copy, 'verify')).problems.map(({ path }) => path),
      [table],
    );
  });

  it('are not current where their manifests know inputs by time, and their derived tables still verify', async () => {
    const copy = copyOf(temp, lake);
    // Release 0.1.0 also wrote fewer columns.
    const [marker, days] = [
      '_manifest.json',
      readdirSync(copy.path('wiki/article_days/wiki')).find((name) => name.endsWith('.parquet')),
    ].map((name) => copy.path('wiki/article_days/wiki', name));
    await copy.sql((sql) => writeParquet(copy, sql, `SELECT * EXCLUDE (reverts) FROM ${scan([days])}`, days));
    const seals = { article_days: [await sealOf(days)] };
    writeFileSync(marker, JSON.stringify({ ...JSON.parse(readFileSync(marker, 'utf8')), seals }));
    for (const path of readdirSync(copy.root, { recursive: true }).filter((name) =>
      name.endsWith('manifest.json'),
    )) {
      const manifest = JSON.parse(readFileSync(copy.path(path), 'utf8'));
      const inputs = manifest.inputs.map(({ path, size }) => ({
        path,
        size,
        modifiedMs: statSync(copy.path(path)).mtimeMs,
      }));
      writeFileSync(copy.path(path), JSON.stringify({ ...manifest, inputs, completedMs: undefined }));
    }
    assert.deepEqual((await run(copy, 'verify')).problems, []);
    assert.equal((await reportOf(copy)).missing.length, 3);

    const [file] = readdirSync(copy.path('wiki/reverts/wiki')).filter((name) => name.endsWith('.parquet'));
    rmSync(copy.path('wiki/reverts/wiki', file));
    assert.deepEqual(
      (await run(copy, 'verify')).problems.map(({ path }) => path),
      [`wiki/reverts/wiki/${file}`],
    );
  });
});
