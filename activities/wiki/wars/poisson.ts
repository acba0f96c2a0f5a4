import { logGamma, normalQuantile } from './special.js';

const logMass = (count: number, mean: number): number => count * Math.log(mean) - mean - logGamma(count + 1);

/** 1 + r(1) + r(1)r(2) + …, for ratios that fall from below 1. */
function series(ratio: (step: number) => number): number {
  let sum = 1;
  for (let step = 1, term = 1; term > sum * Number.EPSILON; step++) sum += term *= ratio(step);
  return sum;
}

/** ln P(X ≥ count). The chance itself would be 0 in a double for every real spike. */
export function logChance(count: number, mean: number): number {
  if (count <= 0) return 0;
  if (count > mean) return logMass(count, mean) + Math.log(series((step) => mean / (count + step)));
  return Math.log1p(-Math.exp(logMass(count - 1, mean)) * series((step) => (count - step) / mean));
}

export const log10Chance = (count: number, mean: number): number => logChance(count, mean) / Math.LN10;

/** The smallest count with P(X ≤ count) ≥ `quantile`. */
export function poissonQuantile(quantile: number, mean: number): number {
  const reaches = (count: number): boolean => logChance(count + 1, mean) <= Math.log1p(-quantile);
  let count = Math.max(0, Math.floor(mean + normalQuantile(quantile) * Math.sqrt(mean)));
  while (!reaches(count)) count++;
  while (count > 0 && reaches(count - 1)) count--;
  return count;
}
