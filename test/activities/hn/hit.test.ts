import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { decodeHTMLStrict } from 'entities';
import { plainText } from '../../../activities/hn/hit.js';
import { syntheticItems } from '../../../data/synthetic/hn-items.js';
import { drive, hnBackfill, rows, useTemp } from '../../support/drive.js';
import { at, useStandIns } from '../../support/hn.js';
import { describeSamples, sample } from '../../support/samples.js';

describe('Hacker News hits', () => {
  const temp = useTemp();
  const standIn = useStandIns(temp);
  const load = async (options) => {
    const lake = temp.lake();
    const result = await drive(hnBackfill, lake, { ...(await standIn(options)).api, minCreatedAtI: 0 });
    return {
      lake,
      result,
      items: await rows(lake, 'SELECT * EXCLUDE (fetched_at, text_fetched_at) FROM hn_items ORDER BY id'),
    };
  };

  for (const [html, text] of [
    ['x &lt; y<p>&amp;lt;', 'x < y\n\n&lt;'],
    ['std::vector&lt;int&gt; is <i>fine</i>', 'std::vector<int> is fine'],
    ['it&#x27;s &#39;so&quot;', `it's 'so"`],
    [
      '<a href="https:&#x2F;&#x2F;example.org&#x2F;long?a=1&amp;b=2">https:&#x2F;&#x2F;example.org&#x2F;lo...</a>.',
      'https://example.org/long?a=1&b=2.',
    ],
    ['see<p><a href="http://example.org/a">this page</a> now', 'see\n\nthis page (http://example.org/a) now'],
    ['code:<p><pre><code>  a &amp;&amp; b\n  c\n</code></pre>\nafter', 'code:\n\n  a && b\n  c\n\nafter'],
  ]) {
    it(`reads ${html} as text`, () => assert.equal(plainText(html), text));
  }

  it('stores all five types alike from both shapes', async () => {
    const items = syntheticItems({
      seed: 3,
      items: 300,
      from: at('2020-01-01T00:00'),
      to: at('2020-01-02T00:00'),
    });
    const [before, after] = [await load({ items, shape: 'old' }), await load({ items, shape: 'new' })];
    assert.deepEqual(
      new Set(after.items.map((item) => item.type)),
      new Set(['story', 'comment', 'poll', 'pollopt', 'job']),
    );
    const essence = ({ id, type, author, title, url, text, text_html, story_id, parent_id }) => [
      id,
      type,
      author,
      title,
      url,
      text,
      text_html,
      story_id,
      parent_id,
    ];
    assert.deepEqual(before.items.map(essence), after.items.map(essence));
    const html = new Map(items.map((item) => [item.id, item.text ?? null]));
    for (const item of after.items) assert.equal(item.text_html, html.get(item.id));
  });

  it('keeps a damaged hit as a reject', async () => {
    const good = { objectID: '1', created_at_i: 5, _tags: ['story'], title: 'AT&T &amp; <b>' };
    const { lake, result, items } = await load({
      items: [],
      recordedHits: [good, { ...good, objectID: '2', points: 'many' }],
    });
    assert.deepEqual([result.read, result.written, result.rejected], [2, 1, 1]);
    assert.equal(items[0].title, 'AT&T & <b>');
    const [reject] = await rows(lake, 'FROM rejects');
    assert.equal(reject.reason, 'points is not a whole number');
    assert.equal(JSON.parse(reject.record).objectID, '2');
  });

  describeSamples('as recorded', () => {
    it('stores every one with its values', async () => {
      const files = readdirSync(sample('hn')).filter((name) => name.endsWith('.json'));
      const all = files.flatMap((name) => JSON.parse(readFileSync(sample(`hn/${name}`), 'utf8')).hits ?? []);
      const hits = new Map(all.map((hit) => [Number(hit.objectID), hit]));
      const { result, items } = await load({ items: [], recordedHits: [...hits.values()] });
      assert.ok(hits.size > 180);
      assert.deepEqual([result.written, result.rejected, items.length], [hits.size, 0, hits.size]);
      for (const { text, ...item } of items) {
        const hit = hits.get(item.id);
        const html = hit.comment_text || hit.story_text || null;
        assert.deepEqual(item, {
          id: item.id,
          type: hit._tags[0],
          author: hit.author,
          created_at_i: Date.parse(hit.created_at) / 1000,
          title: hit.title ? decodeHTMLStrict(hit.title) : null,
          url: hit.url || null,
          text_html: html,
          points: hit.points ?? null,
          num_comments: hit.num_comments ?? null,
          parent_id: hit.parent_id ?? null,
          story_id: hit._tags[0] === 'story' ? item.id : (hit.story_id ?? null),
          story_title: hit.story_title ? decodeHTMLStrict(hit.story_title) : null,
          story_url: hit.story_url || null,
          _tags: hit._tags,
          is_dead: null,
          is_deleted: null,
        });
        const linked = html?.replace(/<a href="([^"]*)"[^>]*>.*?<\/a>/g, '$1').replace(/<[^>]*>/g, '');
        assert.equal(text?.replace(/\s/g, ''), linked && decodeHTMLStrict(linked).replace(/\s/g, ''));
      }
    });
  });
});
