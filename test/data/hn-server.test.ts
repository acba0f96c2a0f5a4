import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { request } from 'undici';
import { syntheticItems } from '../../data/synthetic/hn-items.js';
import { startHnStandIn } from '../../data/synthetic/hn-server.js';
import { describeSamples, sample } from '../support/samples.js';

const ids = (hits) => hits.map((hit) => Number(hit.objectID));
const keys = (object) => Object.keys(object).sort();

describe('the Hacker News stand-in', () => {
  let items, server;
  before(() => (items = syntheticItems({ seed: 1, items: 2500, from: 1000, to: 2000 })));
  beforeEach(async () => (server = await startHnStandIn({ items })));
  afterEach(() => server.close());

  async function restart(options) {
    await server.close();
    server = await startHnStandIn({ items, ...options });
  }

  async function get(path) {
    const { statusCode, body } = await request(`${server.url}/${path}`, {
      headers: { 'user-agent': 'test' },
    });
    return { status: statusCode, text: await body.text() };
  }

  async function search(params = {}, expectedStatus = 200) {
    const { status, text } = await get(`search_by_date?${new URLSearchParams(params)}`);
    assert.equal(status, expectedStatus);
    return JSON.parse(text);
  }

  const newest = (keep = (item) => Boolean(item)) =>
    items
      .filter(keep)
      .sort((a, b) => b.createdAt - a.createdAt || b.id - a.id)
      .map((item) => item.id);

  it('pages newest first, up to the cap', async () => {
    assert.deepEqual(ids((await search()).hits), newest().slice(0, 20));
    assert.deepEqual(ids((await search({ hitsPerPage: 5000 })).hits), newest().slice(0, 1000));
    const last = await search({ hitsPerPage: 300, page: 3 });
    assert.deepEqual(ids(last.hits), newest().slice(900, 1000));
    assert.equal(last.nbPages, 4);
  });

  it('tells past the cap from past the end only by a message', async () => {
    const overCap = await search({ hitsPerPage: 1000, page: 1 });
    assert.deepEqual([overCap.hits, overCap.nbHits, overCap.nbPages], [[], 0, 0]);
    assert.match(overCap.message, /1000 hits/);
    const pastEnd = await search({ tags: 'pollopt', page: 1 });
    assert.deepEqual([pastEnd.hits, pastEnd.nbHits, pastEnd.message], [[], 7, undefined]);
  });

  it('only estimates a large count', async () => {
    const { nbHits, exhaustiveNbHits } = await search();
    assert.ok(!exhaustiveNbHits && nbHits !== items.length);
  });

  for (const [params, keep] of [
    [
      { numericFilters: 'created_at_i>1100,created_at_i<1200' },
      (i) => i.createdAt > 1100 && i.createdAt < 1200,
    ],
    [
      { numericFilters: 'created_at_i>=1100,created_at_i<=1200' },
      (i) => i.createdAt >= 1100 && i.createdAt <= 1200,
    ],
    [{ numericFilters: 'created_at_i=1500' }, (i) => i.createdAt === 1500],
    [{ numericFilters: 'created>0' }, () => false],
    [{ tags: '(job, poll)' }, (i) => i.type === 'job' || i.type === 'poll'],
    [
      { tags: 'author_user1,(story,poll)' },
      (i) => i.author === 'user1' && ['story', 'poll'].includes(i.type),
    ],
  ]) {
    it(`filters by ${Object.values(params)}`, async () => {
      const { hits, nbHits, exhaustiveNbHits } = await search({ ...params, hitsPerPage: 1000 });
      assert.deepEqual([ids(hits), nbHits, exhaustiveNbHits], [newest(keep), hits.length, true]);
    });
  }

  it('refuses a filter on points, and malformed parameters', async () => {
    for (const params of [{ numericFilters: 'points>1' }, { numericFilters: 'created_at_i' }, { page: -1 }]) {
      assert.equal((await search(params, 400)).code, 400);
    }
  });

  it('highlights unless told not to', async () => {
    assert.ok((await search()).hits[0]._highlightResult.author);
    for (const attributesToHighlight of ['none', '[]']) {
      assert.equal((await search({ attributesToHighlight })).hits[0]._highlightResult, undefined);
    }
  });

  it('knows authors, and answers 500 with HTML for other names', async () => {
    assert.equal(JSON.parse((await get('users/user1')).text).username, 'user1');
    const { status, text } = await get('users/nobody');
    assert.ok(status === 500 && text.startsWith('<!DOCTYPE html>'));
  });

  it('logs every request, lets a test answer one, and takes new items', async () => {
    await restart({
      intercept: ({ index }, response) => index === 0 && Boolean(response.writeHead(429).end('{}')),
    });
    await search({}, 429);
    server.setItems(items.slice(0, 1));
    assert.deepEqual(ids((await search({ page: 0 })).hits), [items[0].id]);
    assert.deepEqual(
      server.log.map(({ url, userAgent }) => `${userAgent} ${url}`),
      ['test /api/v1/search_by_date', 'test /api/v1/search_by_date?page=0'],
    );
  });

  describeSamples('beside real recordings', () => {
    const recording = (name) => JSON.parse(readFileSync(sample(`hn/${name}.json`), 'utf8'));

    for (const [name, type] of [
      ['old-2014-by-date-stories', 'story'],
      ['old-2014-by-date-polls', 'poll'],
      ['old-2018-by-date-cursor-1', 'comment'],
      ['new-2026-by-date-stories', 'story'],
      ['new-2024-search-stories-pollopts', 'pollopt'],
      ['new-2026-search-comments-cut', 'comment'],
    ]) {
      it(`gives a ${type} the keys that it has in ${name}`, async () => {
        await restart({ shape: name.slice(0, 3) });
        const real = recording(name).hits.filter((hit) => hit._tags[0] === type);
        // The recorded new-shape comments all belong to a story that has no URL.
        const keysOf = (hit) =>
          keys(hit)
            .filter((key) => key !== 'story_url' || name.startsWith('old'))
            .join();
        const realKeys = real.map(keysOf);
        for (const hit of (await search({ tags: type, hitsPerPage: 1000 })).hits) {
          assert.ok(realKeys.includes(keysOf(hit)), keysOf(hit));
        }
      });
    }

    for (const [shape, page, user] of [
      ['old', 'old-2018-by-date-cursor-1', 'old-2018-user'],
      ['new', 'new-2026-by-date-stories', 'transcribed-new-user'],
    ]) {
      it(`has the ${shape} envelope and user`, async () => {
        await restart({ shape });
        assert.deepEqual(keys(await search()), keys(recording(page)));
        assert.deepEqual(keys(JSON.parse((await get('users/user1')).text)), keys(recording(user)));
      });
    }

    it('refuses in the words of the API', async () => {
      assert.deepEqual(
        await search({ numericFilters: 'points>1' }, 400),
        recording('transcribed-bad-filter-400'),
      );
      const overCap = await search({ page: 10, hitsPerPage: 100 });
      assert.deepEqual(overCap, { ...overCap, ...recording('transcribed-over-cap') });
    });

    it('serves recorded hits verbatim, filtered like items', async () => {
      const recordedHits = recording('new-2026-by-date-stories').hits;
      await restart({ recordedHits });
      assert.deepEqual(
        (await search({ numericFilters: 'created_at_i>2000', tags: 'story' })).hits,
        recordedHits,
      );
    });
  });
});
