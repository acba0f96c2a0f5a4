import assert from 'node:assert/strict';
import fc from 'fast-check';
import { bzip2 } from '../../../../lib/formats/bzip2/index.js';
import { UserError } from '../../../../lib/util/errors.js';
import {
  assertBytes,
  compress,
  decode,
  END_MAGIC,
  fileOf,
  fromBits,
  history,
  magicsIn,
  noise,
  readUnit,
  toBits,
} from './support.js';

function isExplained(error, cause = /./) {
  assert.ok(error instanceof UserError, error);
  assert.match(error.message, /dump\.bz2 at byte \d+: .*download it again\.$/i);
  assert.match(error.message, cause);
  return true;
}

const assertRefused = (action, cause) => assert.throws(action, (error) => isExplained(error, cause));

function flip(bytes, ...bits) {
  const copy = Buffer.from(bytes);
  for (const bit of bits) copy[bit >> 3] ^= 0x80 >> (bit & 7);
  return copy;
}

describe('damaged bzip2', () => {
  let small, compressed, bits, blocks, cutsToTry;
  before(() => {
    small = compress('a few words, and a few more');
    compressed = compress(history(350_000));
    bits = toBits(compressed);
    blocks = magicsIn(bits);
    cutsToTry = [[], [100], blocks.map((bit) => bit >> 3)];
  });

  it('gives the right bytes or an explanation, whichever bits are flipped', () => {
    const parts = [history(1).subarray(0, 1500), Buffer.alloc(0), Buffer.alloc(3000, 'aaaaab'), noise(300)];
    const file = Buffer.concat(parts.map((part) => compress(part)));
    const below = (limit) => fc.noBias(fc.nat(limit - 1));
    const flips = fc.array(below(file.length * 8), { minLength: 1, maxLength: 2 });
    fc.assert(
      fc.property(flips, fc.array(below(file.length), { maxLength: 3 }), (flipped, cuts) => {
        try {
          assertBytes(decode(flip(file, ...flipped), cuts), Buffer.concat(parts));
        } catch (error) {
          isExplained(error);
        }
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  it('explains a file that is cut at any byte', () => {
    assertRefused(() => bzip2.check(fileOf(Buffer.alloc(0))), /cut short/);
    for (let size = 1; size < small.length; size++) {
      const cut = small.subarray(0, size);
      assertRefused(() => bzip2.check(fileOf(cut)), new RegExp(`byte ${size}: .*cut short`));
      assertRefused(() => decode(cut), new RegExp(`byte ${size}: the file ends inside`));
    }
  });

  it('explains appended bytes', () => {
    const file = Buffer.concat([small, Buffer.from('<html>')]);
    assertRefused(() => bzip2.check(fileOf(file)), /appended/);
    assertRefused(() => decode(file), new RegExp(`byte ${small.length}: a bzip2 stream should start`));
  });

  it('names the block with a wrong checksum, even where a scan passed over it', () => {
    const file = flip(compressed, blocks[1] + 50);
    const cause = new RegExp(`byte ${blocks[1] >> 3}: a block's checksum`);
    for (const cuts of cutsToTry) assertRefused(() => decode(file, cuts), cause);
    assert.equal(readUnit(fileOf(file), { start: 100, end: file.length }).span.first, blocks[2]);
  });

  for (const [fault, copies] of Object.entries({ lost: 0, repeated: 2 })) {
    it(`catches a ${fault} block`, () => {
      const block = bits.slice(blocks[1], blocks[2]);
      const file = fromBits(bits.slice(0, blocks[1]) + block.repeat(copies) + bits.slice(blocks[2]));
      for (const cuts of [[], [100]]) assertRefused(() => decode(file, cuts), /stream's checksum/);
    });
  }

  it('checks the checksum of every stream, empty ones too', () => {
    for (const middle of [small, compress('')]) {
      const file = Buffer.concat([small, flip(middle, toBits(middle).indexOf(END_MAGIC) + 60), small]);
      for (const cuts of [[], [2], [small.length]])
        assertRefused(() => decode(file, cuts), /stream's checksum/);
    }
  });

  it('refuses a randomised block', () => {
    assertRefused(() => decode(flip(small, 32 + 48 + 32)), /byte 4: .*randomised/);
  });

  it('refuses runs that overfill a block, and a block without an end', () => {
    // One used byte, and two tables in which 00 and 01 are the digits of a run's length and 10 ends the block.
    const head = `${bits.slice(0, 112)}${'0'.repeat(25)}${'1'.padEnd(16, '0').repeat(2)}010`;
    const block = (selectors, symbols) =>
      fromBits(
        `${head}${selectors.toString(2).padStart(15, '0')}${'0'.repeat(selectors)}${'00010000'.repeat(2)}` +
          `${symbols}${END_MAGIC}${'0'.repeat(32)}`,
      );
    for (const digits of [19, 21, 40])
      assertRefused(() => decode(block(1, `${'01'.repeat(digits)}10`)), /longer/);
    assertRefused(() => decode(block(0, '10')), /no end/);
    assertRefused(() => decode(block(1, '10')), /origin/);
    assertRefused(() => decode(block(1, '11')), /no Huffman code/);
  });

  it('does not take a failed read for a false magic', () => {
    const file = fileOf(compressed);
    const failure = new UserError('The disk is gone.');
    let reads = 0;
    const read = (into, position) => {
      if (reads++ > 0) throw failure;
      return file.read(into, position);
    };
    assert.throws(() => readUnit({ ...file, read }, { start: 1, end: file.size }), failure);
  });
});
