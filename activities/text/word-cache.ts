const SLOT_BITS = 17;
/** Four for the key and one for the value, padded so that no slot straddles a cache line. */
const SLOT_WORDS = 8;

export const LONGEST_KEY = 16;
export const ABSENT = -2;

/** By length, the bits of each of a key's four words that belong to it. */
const MASKS = Int32Array.from({ length: 4 * (LONGEST_KEY + 1) }, (_, i) => {
  const bytes = Math.min(4, Math.max(0, (i >> 2) - 4 * (i & 3)));
  return 2 ** (8 * bytes) - 1;
});

/** Remembers a number for short runs of non-zero bytes, with no string made. A newer run may push out an older one. */
export class WordCache {
  private readonly slots = new Int32Array(SLOT_WORDS << SLOT_BITS);
  private slot = 0;

  /** `view` must reach LONGEST_KEY bytes past `start`. After ABSENT, the caller must call `fill`. */
  get(view: DataView, start: number, length: number): number {
    const { slots } = this;
    const a = view.getInt32(start, true) & MASKS[4 * length]!;
    const b = view.getInt32(start + 4, true) & MASKS[4 * length + 1]!;
    const c = view.getInt32(start + 8, true) & MASKS[4 * length + 2]!;
    const d = view.getInt32(start + 12, true) & MASKS[4 * length + 3]!;
    const hash = Math.imul(a, 0x2c1b3c6d) + Math.imul(b, 0x297a2d39) + Math.imul(c ^ (d << 3), 0x5bd1e995);
    const slot = (hash >>> (32 - SLOT_BITS)) * SLOT_WORDS;
    this.slot = slot;
    if (((slots[slot]! ^ a) | (slots[slot + 1]! ^ b) | (slots[slot + 2]! ^ c) | (slots[slot + 3]! ^ d)) === 0)
      return slots[slot + 4]!;
    slots[slot] = a;
    slots[slot + 1] = b;
    slots[slot + 2] = c;
    slots[slot + 3] = d;
    return ABSENT;
  }

  /** Gives the run that `get` last looked for its value, which may be ABSENT. */
  fill(value: number): void {
    this.slots[this.slot + 4] = value;
  }
}
