import type { ByteFile, ByteRange } from '../codec.js';
import { BLOCK_MAGIC, MAGIC_BITS } from './format.js';

const SCAN_BYTES = 1 << 16;

/** A magic that starts in a window's last byte ends in these. */
const OVERLAP_BYTES = MAGIC_BITS / 8;

/** For each value of the byte after the one that a magic starts in, a mask of the bits it could start at. */
const shiftsBySecondByte = new Uint8Array(256);
for (let shift = 0; shift < 8; shift++) {
  shiftsBySecondByte[Math.floor(BLOCK_MAGIC / 2 ** (32 + shift)) % 256]! |= 1 << shift;
}

/** The bit positions of the block magics that start in the range. Any of them may be chance bits in a block. */
export function* findMagics(file: ByteFile, range: ByteRange): Generator<number, void> {
  const window = Buffer.allocUnsafe(Math.min(SCAN_BYTES, range.end - range.start) + OVERLAP_BYTES);
  for (let start = range.start; start < range.end; start += SCAN_BYTES) {
    const bytes = window.subarray(0, Math.min(SCAN_BYTES, range.end - start) + OVERLAP_BYTES);
    bytes.fill(0, file.read(bytes, start));
    for (const bit of magicsIn(bytes)) yield start * 8 + bit;
  }
}

function magicsIn(bytes: Buffer): number[] {
  const found: number[] = [];
  for (let at = 0; at < bytes.length - OVERLAP_BYTES; at++) {
    const shifts = shiftsBySecondByte[bytes[at + 1]!]!;
    for (let shift = 0; shifts >> shift; shift++) {
      if ((shifts >> shift) & 1 && magicAt(bytes, at, shift) === BLOCK_MAGIC) found.push(at * 8 + shift);
    }
  }
  return found;
}

function magicAt(bytes: Buffer, at: number, shift: number): number {
  const half = (from: number): number => (bytes.readInt32BE(from) << shift) >>> 8;
  return half(at) * 2 ** 24 + half(at + 3);
}
