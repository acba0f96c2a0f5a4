import { randomInt } from 'node:crypto';

/** Unknown to whoever wrote the text, who so cannot make its words collide. */
const SEED = randomInt(2 ** 31);

function hashOf(text: string, start: number, end: number): number {
  let hash = SEED;
  for (let at = start; at < end; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return hash;
}

/** A map from strings to numbers that looks up part of a text without making a string of it. */
export class SliceMap {
  private readonly keys: string[] = [];
  private readonly values: number[] = [];
  /** Pairs of a hash and the entry's place plus one. Never more than half are taken. */
  private slots = new Int32Array(2 << 12);

  get(text: string, start: number, end: number): number | undefined {
    const { slots } = this;
    const hash = hashOf(text, start, end);
    const mask = slots.length - 2;
    for (let slot = hash & mask; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (slots[slot] !== hash) continue;
      const entry = slots[slot + 1]! - 1;
      const key = this.keys[entry]!;
      if (key.length !== end - start) continue;
      let same = 0;
      while (same < key.length && key.charCodeAt(same) === text.charCodeAt(start + same)) same++;
      if (same === key.length) return this.values[entry];
    }
    return undefined;
  }

  /** The key must be new. */
  add(key: string, value: number): void {
    this.values.push(value);
    this.insert(hashOf(key, 0, key.length), this.keys.push(key));
    if (4 * this.keys.length <= this.slots.length) return;
    const old = this.slots;
    this.slots = new Int32Array(2 * old.length);
    for (let slot = 0; slot < old.length; slot += 2)
      if (old[slot + 1] !== 0) this.insert(old[slot]!, old[slot + 1]!);
  }

  private insert(hash: number, place: number): void {
    const mask = this.slots.length - 2;
    let slot = hash & mask;
    while (this.slots[slot + 1] !== 0) slot = (slot + 2) & mask;
    this.slots[slot] = hash;
    this.slots[slot + 1] = place;
  }
}
