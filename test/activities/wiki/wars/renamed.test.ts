import assert from 'node:assert/strict';
import { rows, useTemp } from '../../../support/drive.js';
import { fileIn, reportOf, run } from '../../report/support.js';
import { analyse, DAY, dump, lakeOf, script, tableOf } from './support.js';

/** A script's edits, each letter standing for a name and a user id. */
const cast = (editors, words, from) =>
  script(words, from).map((edit) => ({ ...edit, by: editors[edit.by][0], userId: editors[edit.by][1] }));

describe('renamed editors', () => {
  const temp = useTemp();
  const values = async (...args) => (await tableOf(...args)).map(Object.values);
  const TO_AND_FRO = 'Ax By Ax By Ax By Ax By Ax By';

  it('takes two names of one account for one editor, who only reverts their own edits', async () => {
    const lake = await lakeOf(temp, dump({ edits: cast({ A: ['Old', 5], B: ['New', 5] }, TO_AND_FRO) }));
    const result = await analyse(lake, { minEdits: 1, quantile: 0.1, article: ['Page 1'] });
    const { counts, population, mostRevised, outliers, caseStudies } = result;
    assert.deepEqual([counts.reverts, counts.mutualPairs, counts.threeRevertCandidates], [8, 0, 0]);
    assert.deepEqual([population.users, mostRevised[0].editors], [1, 1]);
    assert.deepEqual([outliers[0].editors, outliers[0].bickering, outliers[0].mutualReverts], [1, false, 0]);
    assert.deepEqual(caseStudies[0].whoRevertedWhom, []);
    assert.deepEqual(
      caseStudies[0].comments.map(({ editor }) => editor),
      Array(10).fill('New'),
    );
    assert.deepEqual(
      await values(lake, result, 'reverts', 'DISTINCT reverter, reverted, reverter_user_id, is_self_revert'),
      [['New', 'New', 5, true]],
    );
    assert.deepEqual(await values(lake, result, 'renamed_editors'), [
      [5, 'Old', 'New'],
      [5, 'New', 'New'],
    ]);
  });

  it('shows the latest name in the whole wiki, in the tables and in the report', async () => {
    const lake = await lakeOf(
      temp,
      dump(
        { edits: cast({ A: ['Old', 5], B: ['Rival', 6] }, TO_AND_FRO) },
        { id: 900_000, ns: 1, edits: [{ by: 'New', userId: 5, at: 9 * DAY }] },
      ),
    );
    const result = await analyse(lake, { until: '2020-01-02', article: ['Page 1'] });
    assert.deepEqual(await values(lake, result, 'mutual_pairs', 'editor_a, editor_b, editor_a_user_id'), [
      ['New', 'Rival', 5],
    ]);
    assert.deepEqual(await values(lake, result, 'three_revert_candidates', 'reverter, reverter_user_id'), [
      ['New', 5],
      ['Rival', 6],
    ]);
    const { csv } = await reportOf(lake);
    const shown = (figure, column) => [...new Set(csv('wiki-testwiki', figure).map((row) => row[column]))];
    assert.deepEqual(shown('page-1-reverts', 'reverter'), ['New', 'Rival']);
    assert.deepEqual(shown('page-1-comments', 'editor'), ['New', 'Rival']);
  });

  it('takes the name from the newer dump, even where only the older has the last edit', async () => {
    const older = [
      dump({ id: 1, edits: [{ id: 9, by: 'Old', userId: 5, at: DAY, comment: 'a' }] }),
      '2021-01-01',
    ];
    const newer = [
      dump({ id: 2, edits: [{ id: 1, by: 'New', userId: 5, at: 0, comment: 'b' }] }),
      '2022-01-01',
    ];
    for (const dumps of [
      [older, newer],
      [newer, older],
    ]) {
      const lake = temp.lake();
      for (const [text, asOf] of dumps)
        await run(lake, 'wikiParse', { input: [fileIn(temp.folder(), 'history.xml', text)], asOf });
      assert.deepEqual(await values(lake, await analyse(lake), 'renamed_editors', 'DISTINCT latest_name'), [
        ['New'],
      ]);
      const { documents } = await run(lake, 'tfidf', { source: 'wiki' });
      assert.deepEqual(
        documents.map(({ key }) => key),
        ['New'],
      );
    }
  });

  it('takes two accounts of one name for two editors, and imported editors by name', async () => {
    const lake = await lakeOf(
      temp,
      dump(
        { edits: cast({ A: ['Sam', 5], B: ['Sam', 6] }, TO_AND_FRO) },
        { edits: cast({ A: ['Sam', 0], B: ['Kim', 0] }, TO_AND_FRO) },
      ),
    );
    const result = await analyse(lake, { minEdits: 1, quantile: 0.1 });
    assert.equal(result.population.users, 4);
    assert.deepEqual(
      result.outliers.map(({ editors, mutualReverts }) => [editors, mutualReverts]),
      Array(2).fill([2, 8]),
    );
    assert.deepEqual(
      await values(lake, result, 'who_reverted_whom', 'reverter, reverter_user_id, is_mutual'),
      [
        ['Sam', 5, true],
        ['Sam', 6, true],
        ['Kim', null, true],
        ['Sam', null, true],
      ],
    );
  });

  it('leaves out a bot by any name that its account has had', async () => {
    const editors = { A: ['TidyBot', 5], B: ['Tidy', 5], C: ['Quiet', 6], D: ['Loud', 6], E: ['Tidy', 7] };
    const lake = await lakeOf(temp, dump({ edits: cast(editors, 'A B B C D E') }));
    const counted = async (input) => (await analyse(lake, input)).population.rows;
    assert.equal(await counted({ excludeBots: true }), 3);
    assert.equal(await counted({ botList: [{ title: 'Quiet' }] }), 4);
    assert.equal(await counted({ botList: [{ title: 'Loud' }] }), 4);
  });

  it('gives tfidf one document for each account, under its latest name', async () => {
    const edit = (by, userId, comment) => ({ by, userId, comment });
    const lake = await lakeOf(
      temp,
      dump(
        {
          edits: [
            ...[edit('Old', 5, 'apple'), edit('Old', 5, 'apple'), edit('Old', 6, 'cherry')],
            ...[edit('Sam', 7, 'grape'), edit('Sam', 8, 'lemon'), edit('Sam', 0, 'mango')],
          ],
        },
        { id: 900_000, edits: [{ ...edit('New', 5, 'banana'), at: DAY }] },
      ),
    );
    const expected = [
      ['New', 'apple', 'banana'],
      ['Old', 'cherry'],
      ['Sam', 'mango'],
      ['Sam#7', 'grape'],
      ['Sam#8', 'lemon'],
    ];
    const { documents, population } = await run(lake, 'tfidf', { source: 'wiki' });
    assert.deepEqual(
      documents.map(({ key, terms }) => [key, ...terms.map(({ term }) => term)]),
      expected,
    );
    assert.equal(population.users, 5);

    await run(lake, 'tfidf', { source: 'wiki', all: true, until: '2020-01-01' });
    assert.deepEqual(await rows(lake, "SELECT key FROM text_tfidf WHERE term = 'apple'"), [{ key: 'New' }]);
    const { csv } = await reportOf(lake);
    assert.deepEqual(
      csv('wiki-testwiki', 'terms-1').map(({ user, term }) => [user, term]),
      [['New', 'apple']],
    );
  });
});
