import assert from 'node:assert/strict';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { forgetAnswers } from '../../../activities/forget/answers.js';
import { postsTable, usersTable } from '../../../activities/so/table.js';
import { revisionsTable } from '../../../activities/wiki/table.js';
import { namesIn } from '../../../lib/lake/files.js';
import { rows, useTemp } from '../../support/drive.js';
import { copyOf, killedAt, loadPosts, loadWiki, snapshotsIn, statesIn } from '../analysis/support.js';
import { reportOf, run, war } from '../report/support.js';

describe('forgetAnswers', () => {
  const temp = useTemp();
  const collectionsIn = async (lake, sql) =>
    (await rows(lake, sql)).map((row) => Object.values(row).join('/'));
  const derivedIn = async (lake) => ({
    tfidf: await collectionsIn(lake, 'SELECT DISTINCT source, collection FROM text_tfidf ORDER BY ALL'),
    days: await collectionsIn(lake, 'SELECT DISTINCT wiki FROM wiki_article_days ORDER BY ALL'),
    reverts: await collectionsIn(lake, 'SELECT DISTINCT wiki FROM wiki_reverts ORDER BY ALL'),
    countries: await collectionsIn(lake, 'SELECT DISTINCT wiki FROM wiki_countries ORDER BY ALL'),
  });
  const analysesOf = (name) => ({
    so: [
      ['soAnalyze', { site: name }],
      ['tfidf', { site: name, all: true }],
      ['tfidf', { site: name }],
    ],
    wiki: [
      ['wikiEditWars', { wiki: name }],
      ['tfidf', { source: 'wiki', wiki: name }],
    ],
  });
  let full;

  // A site and a wiki share each name.
  before(async () => {
    full = temp.lake();
    for (const name of ['a', 'b']) {
      await loadPosts(temp, full, [[1, 1, 5, 'hadoop']], name);
      await loadWiki(temp, full, war(1, 'First', ['Ann', 'ip:130.237.28.40']), name);
      for (const [workflow, input] of Object.values(analysesOf(name)).flat())
        await run(full, workflow, input);
    }
    await reportOf(full);
  });

  for (const [table, source, derived] of [
    [
      postsTable,
      'so',
      { tfidf: ['so/b', 'wiki/a', 'wiki/b'], days: ['a', 'b'], reverts: ['a', 'b'], countries: ['a', 'b'] },
    ],
    [
      usersTable,
      'so',
      { tfidf: ['so/b', 'wiki/a', 'wiki/b'], days: ['a', 'b'], reverts: ['a', 'b'], countries: ['a', 'b'] },
    ],
    [
      revisionsTable,
      'wiki',
      { tfidf: ['so/a', 'so/b', 'wiki/b'], days: ['b'], reverts: ['b'], countries: ['b'] },
    ],
  ]) {
    it(`deletes what was built on one collection of ${table.name}, and nothing of the others`, async () => {
      const lake = copyOf(temp, full);
      for (const name of ['a', 'b']) {
        const input = { ...analysesOf(name)[source].at(-1)[1], terms: 3 };
        await assert.rejects(run(lake, 'tfidf', input, killedAt('finish')), /killed/);
      }
      await assert.rejects(run(lake, 'report', {}, killedAt('finish')), /killed/);
      assert.deepEqual([statesIn(lake).length, snapshotsIn(lake).length], [12, 3]);

      await forgetAnswers(lake, table, 'a');
      assert.deepEqual([statesIn(lake).length, snapshotsIn(lake).length], [9, 1]);
      assert.deepEqual(await derivedIn(lake), derived);
      assert.deepEqual(
        ['report.html', '_work/report'].filter((path) => existsSync(lake.path(path))),
        [],
      );
      assert.deepEqual((await run(lake, 'verify')).problems, []);
      for (const name of ['a', 'b']) {
        for (const [own, analyses] of Object.entries(analysesOf(name))) {
          for (const [workflow, input] of analyses) {
            const { total, reused } = (await run(lake, workflow, input)).units;
            assert.equal(reused, name === 'a' && own === source ? 0 : total);
          }
        }
      }
    });
  }

  it('finishes what a killed call began', async () => {
    const lake = copyOf(temp, full);
    mkdirSync(lake.path('_work/discarded'), { recursive: true });
    renameSync(lake.path('wiki/reverts/a'), lake.path('_work/discarded/half'));
    for (let i = 0; i < 2; i++) await forgetAnswers(lake, revisionsTable, 'a');
    assert.deepEqual([namesIn(lake.path('_work/discarded')), (await derivedIn(lake)).days], [[], ['b']]);
  });

  it("refuses a name that would stand for every wiki's folder", async () => {
    for (const name of ['', '.'])
      await assert.rejects(forgetAnswers(full, revisionsTable, name), /is not the name/);
  });
});
