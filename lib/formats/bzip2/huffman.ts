import { type BitReader, peek } from './bits.js';

export const MAX_TABLES = 6;
const MAX_SYMBOLS = 258;
const MAX_CODE_BITS = 20;
export const LOOKUP_BITS = 10;

/** A decoded code is `symbol << LENGTH_BITS | length`, and so is never 0. */
export const LENGTH_BITS = 5;
export const LENGTH_MASK = (1 << LENGTH_BITS) - 1;

/** For each table, the code that each value of the next bits starts with, or 0 where `decodeRare` must tell. */
export const lookup = new Uint16Array(MAX_TABLES << LOOKUP_BITS);

const tables = Array.from({ length: MAX_TABLES }, () => ({
  /** How many codes have each length. */
  counts: new Int32Array(MAX_CODE_BITS + 1),
  /** The symbols in the order of their codes. */
  symbols: new Uint16Array(MAX_SYMBOLS),
}));
const lengths = new Uint8Array(MAX_SYMBOLS);

/** Reads the code lengths of one table and prepares it for decoding. */
export function readTable(bits: BitReader, table: number, symbolCount: number): void {
  readLengths(bits, symbolCount);
  const { counts, symbols } = tables[table]!;
  const slots = lookup.subarray(table << LOOKUP_BITS, (table + 1) << LOOKUP_BITS).fill(0);
  let sorted = 0;
  let slot = 0;
  for (let length = 1; length <= MAX_CODE_BITS; length++) {
    const shorter = sorted;
    for (let symbol = 0; symbol < symbolCount; symbol++) {
      if (lengths[symbol] !== length) continue;
      symbols[sorted++] = symbol;
      if (length > LOOKUP_BITS) continue;
      const end = slot + (1 << (LOOKUP_BITS - length));
      // The end-of-block symbol is left out, so that the hot loop need not test for it.
      if (symbol < symbolCount - 1) slots.fill((symbol << LENGTH_BITS) | length, slot, end);
      slot = end;
    }
    counts[length] = sorted - shorter;
  }
}

/** Each length is the one before it, moved up or down by steps of one. */
function readLengths(bits: BitReader, symbolCount: number): void {
  let length = bits.read(5);
  for (let symbol = 0; symbol < symbolCount; symbol++) {
    for (;;) {
      if (length < 1 || length > MAX_CODE_BITS) throw bits.damage('a Huffman code has an impossible length');
      if (!bits.read(1)) break;
      length += bits.read(1) ? -1 : 1;
    }
    lengths[symbol] = length;
  }
}

/** Decodes the code at `cursor` without the lookup table. */
export function decodeRare(bits: BitReader, cursor: number, table: number): number {
  const { counts, symbols } = tables[table]!;
  const ahead = peek(bits.view, cursor);
  let firstCode = 0;
  let shorter = 0;
  for (let length = 1; length <= MAX_CODE_BITS; length++) {
    const count = counts[length]!;
    const rank = (ahead >>> (32 - length)) - firstCode;
    if (rank < count) return (symbols[shorter + rank]! << LENGTH_BITS) | length;
    firstCode = (firstCode + count) << 1;
    shorter += count;
  }
  bits.cursor = cursor;
  throw bits.damage('the bits match no Huffman code');
}
