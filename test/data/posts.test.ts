import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { SEDE_COLUMNS, sedeCsv, syntheticPosts } from '../../data/synthetic/posts.js';
import { describeSamples, sample } from '../support/samples.js';

describe('synthetic posts', () => {
  let posts;
  before(() => (posts = [...syntheticPosts({ seed: 1, posts: 4000 })]));

  it('gives a prefix of the same posts for the same seed', () => {
    assert.deepEqual([...syntheticPosts({ seed: 1, posts: 100 })], posts.slice(0, 100));
    assert.notDeepEqual([...syntheticPosts({ seed: 2, posts: 100 })], posts.slice(0, 100));
  });

  it('spaces ids by idStep, with rising dates', () => {
    posts
      .slice(1)
      .forEach((post, i) => assert.ok(+post.Id > +posts[i].Id && post.CreationDate > posts[i].CreationDate));
    assert.equal(Math.round(posts.at(-1).Id / posts.length), 3);
    const dense = [...syntheticPosts({ seed: 1, posts: 3, idStep: 1 })];
    assert.deepEqual(
      dense.map((post) => post.Id),
      ['1', '2', '3'],
    );
  });

  it('gives titles and tags to questions, and a question to each answer', () => {
    const questions = new Set(posts.filter((post) => post.PostTypeId === '1').map((post) => post.Id));
    for (const post of posts) {
      if (questions.has(post.Id)) assert.ok(post.Title && /^(<[^<>]+>)+$/.test(post.Tags));
      else assert.ok(questions.has(post.ParentId) && !post.Title && !post.Tags && !post.ViewCount);
    }
  });

  it('holds the cases that loading and analysis must handle', () => {
    const cases = [
      ['OwnerUserId', /^$/],
      ['Score', /^-/],
      ['Body', /\r\n/],
      ['Body', /&lt;/],
      ['Body', /\bHadoop\b/],
      ['Body', /\Bhadoop|hadoop\B/],
      ['Title', /hadoop/i],
      ['Tags', /<hadoop>/],
    ];
    for (const [column, pattern] of cases) {
      assert.ok(
        posts.some((post) => pattern.test(post[column])),
        `${column} ${pattern}`,
      );
    }
  });

  it('writes CSV as SEDE does', () => {
    const some = posts.slice(0, 300);
    const csv = [...sedeCsv(some)].join('');
    assert.deepEqual(parse(csv, { columns: true }), some);
    assert.match(csv, /^Id,[\w,]+(\r\n"([^"]|"")*"(,"([^"]|"")*"){22})+$/);
  });

  describeSamples('beside a real export', () => {
    it('has the same columns', () => {
      const [header] = parse(readFileSync(sample('so/sede/posts-23col-2021.csv')), { to: 1 });
      assert.deepEqual(SEDE_COLUMNS, header);
    });
  });
});
