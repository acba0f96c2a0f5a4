import { uniformFloat32 } from 'pure-rand/distribution/uniformFloat32';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import type { JumpableRandomGenerator } from 'pure-rand/types/JumpableRandomGenerator';

/** The seeded draws that the synthetic generators share. */
export class Random {
  private readonly generator: JumpableRandomGenerator;

  constructor(seed: number) {
    this.generator = xoroshiro128plus(seed);
    // Without a jump, neighbouring seeds begin with nearly the same numbers.
    this.generator.jump();
  }

  /** Uniform in [0, 1). */
  fraction(): number {
    return uniformFloat32(this.generator);
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** A whole number from `min` to `max`, both included. */
  between(min: number, max: number): number {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  /** A rank from 1 to `size`, with probability close to 1 / rank (Zipf's law). */
  zipf(size: number): number {
    return Math.floor((size + 1) ** this.fraction());
  }

  /** A geometric step of at least 1 between ascending ids. */
  gap(mean: number): number {
    return 1 + Math.floor(Math.log(1 - this.fraction()) / Math.log(1 - 1 / mean));
  }

  /** A log-normal whole number; a `spread` above 1 gives a heavy tail. */
  skewed(mean: number, spread: number): number {
    const normal = Math.sqrt(-2 * Math.log(1 - this.fraction())) * Math.cos(2 * Math.PI * this.fraction());
    return Math.round(mean * Math.exp(spread * normal - spread ** 2 / 2));
  }

  /** `count` uniform whole numbers from `from` to `to` in ascending order, drawn without holding them. */
  *ascending(count: number, from: number, to: number): Generator<number> {
    for (let left = count, at = from; left > 0; left--) {
      at += (to + 1 - at) * (1 - this.fraction() ** (1 / left));
      yield Math.min(to, Math.floor(at));
    }
  }
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  const made: T[] = [];
  for (let index = 0; index < count; index++) made.push(make(index));
  return made;
}
