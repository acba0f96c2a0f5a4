import type { CrcPart } from '../codec.js';
import { Undecodable } from './format.js';

const POLYNOMIAL = 0x04c11db7;

/** Entry `256 * n + byte` is the remainder of that byte followed by n zero bytes. */
const table = new Int32Array(256 * 8);
for (let index = 0; index < table.length; index++) {
  let crc = index < 256 ? index << 24 : table[index - 256]!;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ ((crc >> 31) & POLYNOMIAL);
  table[index] = crc;
}

const fold = (word: number, slice: number): number =>
  table[slice + 768 + (word >>> 24)]! ^
  table[slice + 512 + ((word >>> 16) & 255)]! ^
  table[slice + 256 + ((word >>> 8) & 255)]! ^
  table[slice + (word & 255)]!;

/** bzip2's CRC-32, which unlike zlib's takes the most significant bit first. */
export function blockCrc(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let crc = -1;
  let at = 0;
  for (; at + 8 <= bytes.length; at += 8)
    crc = fold(crc ^ view.getInt32(at), 1024) ^ fold(view.getInt32(at + 4), 0);
  for (; at < bytes.length; at++) crc = (crc << 8) ^ table[(crc >>> 24) ^ bytes[at]!]!;
  return ~crc >>> 0;
}

/** A stream's checksum after one more part, or 0 for the next stream. Throws where the stream ends on a wrong one. */
export function foldPart(path: string, before: number, { blocks, crc, end }: CrcPart): number {
  const turn = blocks % 32;
  const after = (((before << turn) | (before >>> (32 - turn))) ^ crc) >>> 0;
  if (!end) return after;
  if (after === end.crc) return 0;
  throw new Undecodable(path, end.byte, "a stream's checksum is wrong, so a block may be lost or repeated");
}
