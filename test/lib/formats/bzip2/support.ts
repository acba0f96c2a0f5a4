import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import unbzip2 from 'unbzip2-stream';
import { Random } from '../../../../data/synthetic/random.js';
import { snapRecords } from '../../../../data/synthetic/snap.js';
import { bzip2 } from '../../../../lib/formats/bzip2/index.js';
import { need } from '../../../support/needs.js';

export const PATH = 'dump.bz2';
export const BLOCK_MAGIC = toBits(Buffer.from('314159265359', 'hex'));
export const END_MAGIC = toBits(Buffer.from('177245385090', 'hex'));

export const compress = (input, level = 1) =>
  execFileSync(need('bzip2'), [`-${level}`], { input, maxBuffer: Infinity });

export const history = (bytes) => Buffer.from([...snapRecords({ seed: 1, bytes })].join(''));

export function noise(length) {
  const random = new Random(1);
  return Buffer.from(Array.from({ length }, () => random.between(0, 255)));
}

export const fileOf = (bytes) => ({
  path: PATH,
  size: bytes.length,
  read: (into, position) => bytes.subarray(position).copy(into),
});

export function oracle(compressed) {
  const output = new PassThrough();
  Readable.from([compressed])
    .pipe(unbzip2())
    .on('error', (error) => output.destroy(error))
    .pipe(output);
  return buffer(output);
}

/** Reads as a unit does: its own chunks, and one more. */
export function readUnit(file, range, at?) {
  const reader = bzip2.read(file, range, at);
  const owned = [];
  let chunk = reader.chunks.next().value;
  for (; chunk?.owned; chunk = reader.chunks.next().value) owned.push(Buffer.from(chunk.bytes));
  const span = JSON.parse(JSON.stringify(reader.span()));
  return { bytes: Buffer.concat(owned), after: chunk?.bytes, span };
}

/** Reads the ranges between the cuts, each unaware of the others, and stitches them. */
export function stitch(compressed, cuts = []) {
  const file = fileOf(compressed);
  const edges = [...new Set([0, ...cuts, file.size])].sort((a, b) => a - b);
  const pieces = [];
  let seam = { at: 0, crc: 0 };
  let rereads = 0;
  for (let index = 1; index < edges.length; index++) {
    const range = { start: edges[index - 1], end: edges[index] };
    let unit = readUnit(file, range);
    if (!bzip2.join(PATH, seam, range, unit.span)) {
      unit = readUnit(file, range, seam.at);
      rereads++;
    }
    seam = bzip2.join(PATH, seam, range, unit.span);
    assert.ok(seam, 'a reread joins');
    assert.ok(unit.span.parts.length <= 2);
    pieces.push(unit.bytes);
  }
  assert.deepEqual(seam, { at: file.size * 8, crc: 0 });
  return { bytes: Buffer.concat(pieces), rereads };
}

export const decode = (compressed, cuts?) => stitch(compressed, cuts).bytes;

export const everyByte = (bytes) => [...bytes.keys()];

/** Spares the reader a diff of megabytes. */
export const assertBytes = (actual, expected) => assert.ok(actual.equals(expected), 'the bytes differ');

/** Bytes as a string of 0 and 1, in which blocks can be edited at any bit. */
export function toBits(bytes) {
  return Array.from(bytes, (byte) => byte.toString(2).padStart(8, '0')).join('');
}

/** The bytes of an edited file, with its last stream padded anew. */
export function fromBits(bits) {
  const unpadded = bits.slice(0, bits.lastIndexOf(END_MAGIC) + 80);
  return Buffer.from(unpadded.match(/.{1,8}/g).map((byte) => parseInt(byte.padEnd(8, '0'), 2)));
}

export const magicsIn = (bits) => [...bits.matchAll(new RegExp(BLOCK_MAGIC, 'g'))].map(({ index }) => index);

/** Appends selectors, which no symbol uses, to the first block. `surplus` makes their bits from the room left. */
export function addSelectors(compressed, surplus) {
  const bits = toBits(compressed);
  const mapAt = 32 + 48 + 32 + 1 + 24;
  const rows = bits.slice(mapAt, mapAt + 16).replaceAll('0', '').length;
  const countAt = mapAt + 16 + rows * 16 + 3;
  const count = parseInt(bits.slice(countAt, countAt + 15), 2);
  const [used] = bits.slice(countAt + 15).match(`^(1*0){${count}}`);
  const selectors = used + surplus(32_767 - count);
  const total = selectors.replaceAll('1', '').length.toString(2).padStart(15, '0');
  return fromBits(bits.slice(0, countAt) + total + selectors + bits.slice(countAt + 15 + used.length));
}
