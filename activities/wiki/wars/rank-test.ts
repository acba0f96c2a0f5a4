import type { RankTest } from './result.js';
import { erfc } from './special.js';

/** Up to this size of the smaller sample, and without ties, the p-value is exact. */
const MAX_FOR_EXACT = 8;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** P(U ≤ u). The orders of two samples, counted by U, are the coefficients of a Gaussian binomial. */
function exactTail(u: number, small: number, large: number): number {
  const orders = Array.from({ length: small * large + 1 }, (_, i) => (i === 0 ? 1n : 0n) as bigint);
  for (let i = 1; i <= small; i++) {
    for (let at = orders.length - 1; at >= large + i; at--) orders[at]! -= orders[at - large - i]!;
    for (let at = i; at < orders.length; at++) orders[at]! += orders[at - i]!;
  }
  const sum = (counts: bigint[]): number => Number(counts.reduce((a, b) => a + b));
  return sum(orders.slice(0, u + 1)) / sum(orders);
}

/** P(U ≤ u) by the normal approximation, corrected for ties and continuity. */
function normalTail(u: number, pairs: number, size: number, ties: number): number {
  const variance = (pairs / 12) * (size + 1 - ties / (size * (size - 1)));
  return variance > 0 ? erfc((pairs / 2 - u - 0.5) / Math.sqrt(2 * variance)) / 2 : 1;
}

/** The two-sided Mann-Whitney test of two samples, neither empty, with the choices that SciPy makes by default. */
export function rankTest(first: number[], second: number[]): RankTest {
  let u = 0;
  for (const a of first) for (const b of second) u += a > b ? 1 : a === b ? 0.5 : 0;

  const repeats = new Map<number, number>();
  for (const value of [...first, ...second]) repeats.set(value, (repeats.get(value) ?? 0) + 1);
  const ties = [...repeats.values()].reduce((sum, count) => sum + count ** 3 - count, 0);

  const [small, large] = [first.length, second.length].sort((a, b) => a - b) as [number, number];
  const pairs = small * large;
  const lower = Math.min(u, pairs - u);
  const tail =
    ties === 0 && small <= MAX_FOR_EXACT
      ? exactTail(lower, small, large)
      : normalTail(lower, pairs, small + large, ties);
  return { u, p: Math.min(1, 2 * tail), effect: (2 * u) / pairs - 1 };
}
