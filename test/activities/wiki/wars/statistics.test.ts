// The expected values are SciPy 1.10.1's.
import assert from 'node:assert/strict';
import { logChance, poissonQuantile } from '../../../../activities/wiki/wars/poisson.js';
import { median, rankTest } from '../../../../activities/wiki/wars/rank-test.js';
import { times } from '../../../../data/synthetic/random.js';

const assertClose = (actual, expected) =>
  assert.ok(Math.abs(actual / expected - 1) < 1e-9, `${actual} is not ${expected}`);

describe('the statistics of edit wars', () => {
  it('gives the quantiles of poisson.ppf', () => {
    for (const [quantile, mean, count] of [
      [0.95, 0.001, 0],
      [0.95, 0.0512, 0],
      [0.95, 0.0514, 1],
      [0.95, 0.355, 1],
      [0.95, 0.356, 2],
      [0.95, 5, 9],
      [0.99, 17.3, 28],
      [0.5, 5489.322659808313, 5489],
      [0.9, 1356.1899535584184, 1403],
      [0.1, 19698.4, 19519],
      [0.999999, 416.7, 517],
    ])
      assert.equal(poissonQuantile(quantile, mean), count, `${quantile} at ${mean}`);
  });

  it('gives the logsumexp of poisson.logpmf, also where the chance is too small for a double', () => {
    for (const [count, mean, log] of [
      [1, 0.001, -6.908255237315471],
      [3, 5, -0.13313377966369866],
      [5, 5, -0.5806997496314219],
      [10, 0.2, -31.380470973490276],
      [40, 12.5, -21.4321870271739],
      [1000, 1050.5, -0.05858423485729247],
      [266, 0.3, -1543.4766598347958],
      [533, 1.7, -2536.3822282775277],
      [100000, 400, -452552.76318034244],
    ])
      assertClose(logChance(count, mean), log);
  });

  it('gives the U and p of mannwhitneyu, exact or approximate', () => {
    for (const [first, second, u, p] of [
      [[1], [2], 0, 1],
      [[1, 4, 2.5], [3, 7, 9, 8], 1, 0.11428571428571428],
      [[3, 1, 8, 5, 13, 21, 2, 34], times(30, (i) => i * 1.5 + 4.25), 42, 0.003923278116826504],
      [[0, 0, 1, 2, 2, 5], [0, 0, 0, 1, 1], 22, 0.2074849524412481],
      [times(9, (i) => i), times(12, (i) => i + 3.5), 15, 0.006217669063580896],
      [times(67, (i) => i % 7), times(67, (i) => i % 5), 2850.5, 0.006315264264206496],
      [times(500, (i) => i + 500), times(500, (i) => i), 250000, 5.856242913498941e-165],
    ]) {
      assert.equal(rankTest(first, second).u, u);
      assertClose(rankTest(first, second).p, p);
    }
  });

  it('signs the effect by the first sample, and finds none between equal values', () => {
    assert.deepEqual([rankTest([3, 4], [1, 2]).effect, rankTest([1, 3], [2, 4]).effect], [1, -0.5]);
    assert.deepEqual(rankTest([0, 0], [0, 0, 0]), { u: 3, p: 1, effect: 0 });
    assert.deepEqual([median([10, 2, 9]), median([10, 1, 2, 9])], [9, 5.5]);
  });
});
