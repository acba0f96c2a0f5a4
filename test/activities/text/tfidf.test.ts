import assert from 'node:assert/strict';
import { soEtl } from '../../../activities/so/etl.js';
import { loadStage } from '../../../activities/stages.js';
import { Random } from '../../../data/synthetic/random.js';
import { driveStage, rows, useTemp } from '../../support/stage.js';
import { csv, write } from '../ingest/support.js';

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The two formulas, straight from their definitions, over lists of words. */
function reference(weighting, words, documents) {
  const count = (term) => words.filter((word) => word === term).length;
  const df = (term) => documents.filter((document) => document.includes(term)).length;
  const raw = (term) => count(term) * (Math.log((1 + documents.length) / (1 + df(term))) + 1);
  const terms = [...new Set(words)].sort();
  const norm = Math.sqrt(sum(terms.map((term) => raw(term) ** 2)));
  const classic = (term) => (count(term) / words.length) * Math.log10(documents.length / df(term));
  return terms
    .map((term) => ({ term, score: weighting === 'classic' ? classic(term) : raw(term) / norm }))
    .sort((a, b) => b.score - a.score);
}

const rounded = (terms, digits = 12) => terms.map(({ term, score }) => `${term} ${score.toFixed(digits)}`);

describe('tfidf', () => {
  const temp = useTemp();
  async function lakeOf(...posts) {
    const lake = temp.lake();
    const text = csv('Id,OwnerUserId,Score,Title,Body', ...posts.map((post, i) => [i * 20_000, ...post]));
    await driveStage(soEtl, lake, { input: [write(temp.folder(), 'a.csv', text)] });
    return lake;
  }
  const weigh = async (lake, options = {}) =>
    driveStage(await loadStage('tfidf'), lake, {
      source: 'so',
      topUsers: 10,
      terms: 10,
      weighting: 'classic',
      ...options,
    });

  for (const weighting of ['classic', 'sklearn']) {
    it(`equals an independent ${weighting} computation over the top users`, async () => {
      const random = new Random(1);
      const words = (length) => Array.from({ length }, () => `w${random.between(0, random.between(0, 60))}`);
      const posts = Array.from({ length: 60 }, (_, i) => ({
        user: 5 + (i % 8),
        score: random.between(-2, 4),
        title: words(2),
        body: words(5),
      }));
      const lake = await lakeOf(
        ...posts.map(({ user, score, title, body }) => [
          user,
          score,
          title.join(' '),
          `<p>${body.join('</p><p>the&nbsp;')}</p>`,
        ]),
      );

      const of = (user) => posts.filter((post) => post.user === user);
      const total = (user) => sum(of(user).map((post) => post.score));
      const top = [5, 6, 7, 8, 9, 10, 11, 12].sort((a, b) => total(b) - total(a)).slice(0, 5);
      const texts = top.map((user) => of(user).flatMap(({ title, body }) => [...title, ...body]));
      const { documents } = await weigh(lake, { weighting, topUsers: 5 });
      assert.deepEqual(
        documents.map(({ key, terms }) => [key, rounded(terms)]),
        top.map((user, i) => [`${user}`, rounded(reference(weighting, texts[i], texts).slice(0, 10))]),
      );
    });
  }

  it('gives the figures of scikit-learn 1.2.1', async () => {
    const lake = await lakeOf([1, 2, '', 'java java hadoop'], [2, 1, '', 'java pig']);
    const { documents } = await weigh(lake, { weighting: 'sklearn' });
    assert.deepEqual(rounded(documents[0].terms, 8), ['java 0.81818021', 'hadoop 0.57496187']);
  });

  it('takes other stop words, and leaves the latest answer in its table even when that is reused', async () => {
    const lake = await lakeOf([1, 2, 'The List<T>', '<code>pig</code>'], [2, 1, '', '']);
    for (const [stopWords, terms] of [
      [undefined, ['list', 'pig', 't']],
      [
        ['PIG', 't'],
        ['list', 'the'],
      ],
      [undefined, ['list', 'pig', 't']],
    ]) {
      const { documents } = await weigh(lake, { stopWords });
      assert.deepEqual(
        documents.map((document) => document.terms.map(({ term }) => term)),
        [terms, []],
      );
      assert.deepEqual(await rows(lake, 'SELECT list(term ORDER BY rank) AS terms FROM text_tfidf'), [
        { terms },
      ]);
    }
  });

  it('says why one document scores 0, and copes with none', async () => {
    const lake = await lakeOf([1, 1, 'pig', '']);
    const { documents, notes } = await weigh(lake);
    assert.deepEqual(documents, [{ key: '1', terms: [{ term: 'pig', score: 0 }] }]);
    assert.match(notes[0], /one document/);
    assert.deepEqual((await weigh(lake, { until: 0 })).documents, []);
  });
});
