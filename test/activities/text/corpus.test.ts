import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { planAnalysis } from '../../../activities/analysis/activities.js';
import { tfidfAnalysis } from '../../../activities/tfidf/activities.js';
import { tfidfTable } from '../../../activities/tfidf/table.js';
import { Random, times } from '../../../data/synthetic/random.js';
import { filesOf } from '../../../lib/lake/table.js';
import { drive, hnBackfill, rows, soEtl, tfidf, useTemp, wikiParse } from '../../support/drive.js';
import { at, itemsAt, useStandIns } from '../../support/hn.js';
import { write } from '../ingest/support.js';
import { dump, escaped, page, revision, wiki } from '../ingest/xml-documents.js';
import { reference, rounded } from './reference.js';

const USERS = 30;
const ONE_BUCKET = tfidf;
const MANY_BUCKETS = {
  workflow: tfidf,
  activities: { planTfidf: (context, options) => planAnalysis(context, tfidfAnalysis(1500), options) },
};

describe('tfidf over a corpus', () => {
  const temp = useTemp();
  const standIn = useStandIns(temp);
  const weigh = (workflow, lake, input, options?) =>
    drive(workflow, lake, { source: 'so', terms: 4, weighting: 'classic', ...input }, options);
  const termsOf = ({ documents }) =>
    documents.map(({ key, terms }) => [key, ...terms.map(({ term }) => term).sort()]);
  const table = (lake) => rows(lake, 'FROM text_tfidf ORDER BY source, collection, key, rank');

  const random = new Random(1);
  const posts = times(150, (i) => ({
    user: 1 + (i % USERS),
    // One user writes nothing but stop words.
    words: i % USERS === 0 ? [] : times(random.between(1, 9), () => `w${random.zipf(300)}`),
  }));
  async function loadPosts(lake, chosen = posts, site = 'unnamed') {
    const all = chosen.map(
      ({ user, words }, i) =>
        `Id="${i * 9000}" Score="1" OwnerUserId="${user}" Body="the ${words.join(' ')}"`,
    );
    const users = dump('users', 'Id="1" DisplayName="One"');
    const input = [dump('posts', ...all), users].map((text) => write(temp.folder(), 'a.xml', text));
    await drive(soEtl, lake, { input, site });
    return lake;
  }

  for (const weighting of ['classic', 'sklearn']) {
    it(`gives an independent computation's ${weighting} scores for all users, in one bucket or many`, async () => {
      const keys = times(USERS, (i) => `${i + 1}`).sort();
      const texts = keys.map((key) =>
        posts.filter(({ user }) => `${user}` === key).flatMap(({ words }) => words),
      );
      const best = texts.map((text) => reference(weighting, text, texts).slice(0, 4));
      const tables = [];
      for (const workflow of [ONE_BUCKET, MANY_BUCKETS]) {
        const lake = await loadPosts(temp.lake());
        const { documents, counts } = await weigh(workflow, lake, { all: true, weighting });
        assert.deepEqual(documents, []);
        assert.deepEqual(counts, {
          documents: USERS,
          vocabulary: new Set(texts.flat()).size,
          rows: best.flat().length,
        });
        const files = filesOf(lake, tfidfTable).length;
        assert.ok(workflow === ONE_BUCKET ? files === 1 : files > 4, `${files} files`);
        tables.push(await table(lake));
      }
      assert.deepEqual(tables[1], tables[0]);
      assert.deepEqual(
        keys.map((key) => rounded(tables[0].filter((row) => row.key === key))),
        best.map((terms) => rounded(terms)),
      );
    });
  }

  it('does no unit twice through crashes within and between its phases, and other runs in between', async () => {
    const [clean, lake] = [await loadPosts(temp.lake()), await loadPosts(temp.lake())];
    const { units } = await weigh(MANY_BUCKETS, clean, { all: true });
    let done = 0;
    const workflow = { ...MANY_BUCKETS, onTask: (_call, run) => (done++, run()) };
    for (const [step, count] of [
      ['run', 2],
      ['run', 3],
      ['plan', 1],
      ['run', 1],
      ['finish', 1],
    ]) {
      let left = count;
      const around = (name, call) =>
        name === step && --left === 0 ? Promise.reject(new Error('killed')) : call();
      await assert.rejects(weigh(workflow, lake, { all: true }, { around }), /killed/);
      assert.deepEqual(await table(lake), []);
    }
    await weigh(ONE_BUCKET, lake, { topUsers: 2 });
    assert.deepEqual((await weigh(workflow, lake, { all: true })).units, {
      total: units.total,
      reused: units.total,
    });
    assert.equal(done, units.total);
    assert.deepEqual(await table(lake), await table(clean));
  });

  it("replaces its site's rows whole, leaves other sites' alone, and drops answers that are stale", async () => {
    const lake = await loadPosts(await loadPosts(temp.lake(), posts, 'a'), posts.slice(0, 3), 'b');
    const users = () =>
      rows(lake, 'SELECT collection, count(DISTINCT key) AS users FROM text_tfidf GROUP BY 1 ORDER BY 1');
    const stored = () =>
      readdirSync(lake.path('_analyses'), { recursive: true }).filter((name) => /manifest|parts/.test(name));
    await weigh(MANY_BUCKETS, lake, { site: 'a', all: true });
    await weigh(MANY_BUCKETS, lake, { site: 'b', all: true });
    await weigh(ONE_BUCKET, lake, { site: 'a', topUsers: 4 });
    assert.deepEqual(await users(), [
      { collection: 'a', users: 3 },
      { collection: 'b', users: 2 },
    ]);
    assert.equal(stored().length, 3);

    await loadPosts(lake, posts.slice(0, 5), 'b');
    assert.equal((await weigh(ONE_BUCKET, lake, { site: 'b', all: true })).units.reused, 0);
    assert.deepEqual(await users(), [
      { collection: 'a', users: 3 },
      { collection: 'b', users: 4 },
    ]);
    assert.equal(stored().length, 3);
  });

  it('ranks editors by edits, and takes their comments without markup', async () => {
    const lake = temp.lake();
    const edits = [
      ['<username>Rare</username>', 'typo'],
      ['<ip>192.0.2.1</ip>', '/* Life */ [[Some target|label]] [[Plain]]'],
      ['<ip>192.0.2.1</ip>', '<sup>talk</sup> &ndash; 1 < 2'],
      ...Array(3).fill(['', 'hidden']),
    ].map(([who, comment], id) =>
      revision(id, {
        contributor: `<contributor>${who}</contributor>`,
        comment: `<comment>${escaped(comment)}</comment>`,
      }),
    );
    await drive(wikiParse, lake, { input: [write(temp.folder(), 'a.xml', wiki(page(1, ...edits)))] });
    assert.deepEqual(termsOf(await weigh(ONE_BUCKET, lake, { source: 'wiki', terms: 9 })), [
      ['192.0.2.1', 'label', 'life', 'plain', 'talk'],
      ['Rare', 'typo'],
    ]);
    assert.deepEqual(await rows(lake, 'SELECT DISTINCT source, collection FROM text_tfidf'), [
      { source: 'wiki', collection: 'testwiki' },
    ]);
  });

  it('ranks Hacker News users by points, and takes their titles and texts without markup', async () => {
    const lake = temp.lake();
    const start = at('2020-01-01T00:00');
    const changes = [
      { author: 'low', type: 'story', points: 1, title: 'Vec<T>', text: 'one<p>two &amp; <i>three</i>' },
      { author: 'low', text: '[flagged]' },
      { author: 'high', type: 'story', points: 9, title: 'C#', text: undefined },
    ];
    const { api } = await standIn({ items: itemsAt([start, start + 1, start + 2], (i) => changes[i]) });
    await drive(hnBackfill, lake, { ...api, minCreatedAtI: start, maxCreatedAtI: start + 9 });
    assert.deepEqual(termsOf(await weigh(ONE_BUCKET, lake, { source: 'hn', terms: 9 })), [
      ['high', 'c#'],
      ['low', 'one', 't', 'three', 'two', 'vec'],
    ]);
  });
});
