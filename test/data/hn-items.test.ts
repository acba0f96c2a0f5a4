import assert from 'node:assert/strict';
import { syntheticItems } from '../../data/synthetic/hn-items.js';

describe('synthetic Hacker News items', () => {
  const options = { seed: 1, items: 3000, from: 1_600_000_000, to: 1_610_000_000 };
  let items;
  before(() => (items = syntheticItems(options)));

  it('depends on the seed alone', () => {
    assert.deepEqual(syntheticItems(options), items);
    assert.notDeepEqual(syntheticItems({ ...options, seed: 2 }), items);
  });

  it('keeps to the count and the range, even of one second', () => {
    assert.equal(items.length, 3000);
    assert.ok(items.every(({ createdAt }) => createdAt >= options.from && createdAt <= options.to));
    assert.ok(syntheticItems({ seed: 1, items: 1200, from: 5, to: 5 }).every((item) => item.createdAt === 5));
  });

  it('holds all five types in 50 items', () => {
    assert.equal(new Set(syntheticItems({ ...options, items: 50 }).map((item) => item.type)).size, 5);
  });

  it('has id gaps, ties, and ids out of time order', () => {
    const steps = (key) => items.slice(1).map((item, i) => item[key] - items[i][key]);
    assert.ok(Math.min(...steps('id')) === 1 && Math.max(...steps('id')) > 1);
    assert.ok(steps('createdAt').includes(0) && Math.min(...steps('createdAt')) < 0);
  });
});
