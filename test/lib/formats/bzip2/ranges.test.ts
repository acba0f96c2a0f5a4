import assert from 'node:assert/strict';
import fc from 'fast-check';
import { bzip2 } from '../../../../lib/formats/bzip2/index.js';
import {
  addSelectors,
  assertBytes,
  BLOCK_MAGIC,
  compress,
  decode,
  END_MAGIC,
  everyByte,
  fileOf,
  history,
  magicsIn,
  noise,
  PATH,
  readUnit,
  stitch,
  toBits,
} from './support.js';

const streams = (...texts) => Buffer.concat(texts.map((text) => compress(text)));

describe('bzip2 ranges', () => {
  const text = history(450_000);
  let compressed, blocks;
  before(() => {
    compressed = compress(text);
    blocks = magicsIn(toBits(compressed));
  });
  const byteOf = (block) => blocks[block] >> 3;

  it('gives the front-to-back bytes for any streams and any cuts', () => {
    const parts = [text, text.subarray(0, 120_000), noise(300), Buffer.from('x'), Buffer.alloc(0)].map(
      (plain) => ({ plain, packed: compress(plain) }),
    );
    const choices = fc.array(fc.nat(parts.length - 1), { minLength: 1, maxLength: 5 });
    fc.assert(
      fc.property(choices, fc.array(fc.noBias(fc.nat())), (chosen, cuts) => {
        const file = Buffer.concat(chosen.map((index) => parts[index].packed));
        const { bytes, rereads } = stitch(
          file,
          cuts.map((cut) => cut % file.length),
        );
        assertBytes(bytes, Buffer.concat(chosen.map((index) => parts[index].plain)));
        assert.equal(rereads, 0);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it('reads in ranges of one byte', () => {
    const cuts = blocks.flatMap((bit) => [-1, 0, 1, 2, 3, 4, 5, 6, 7].map((step) => (bit >> 3) + step));
    assertBytes(decode(compressed, cuts), text);
  });

  it('passes empty streams wherever they are', () => {
    for (const texts of [[''], ['', ''], ['', 'a'], ['a', '', '', 'b'], ['a', '']]) {
      const file = streams(...texts);
      bzip2.check(fileOf(file));
      assert.equal(decode(file).toString(), texts.join(''));
      assert.equal(decode(file, everyByte(file)).toString(), texts.join(''));
    }
  });

  it('offers the blocks after its own, up to the end of the file', () => {
    const reader = bzip2.read(fileOf(streams('a', 'b', '', 'c')), { start: 0, end: 5 }, 0);
    const seen = Array.from(
      { [Symbol.iterator]: () => reader.chunks },
      ({ bytes, owned }) => `${bytes} ${owned}`,
    );
    assert.deepEqual(seen, ['a true', 'b false', 'c false']);
    assert.equal(reader.span().next, streams('a').length * 8 + 32);
  });

  it('reads little more than its range when it finds no block', () => {
    const file = fileOf(compressed);
    const range = { start: byteOf(1) + 1, end: byteOf(2) };
    const read = (into, position) => {
      assert.ok(position + into.length <= range.end + 8);
      return file.read(into, position);
    };
    const { bytes, after, span } = readUnit({ ...file, read }, range);
    assert.deepEqual([bytes.length, after, span.first], [0, undefined, null]);
  });

  it('owns nothing when told to start past its range', () => {
    const { bytes, span } = readUnit(fileOf(compressed), { start: 10, end: 20 }, blocks[1]);
    assert.equal(bytes.length, 0);
    assert.deepEqual(span, { first: blocks[1], next: blocks[1], parts: [] });
  });

  it('refuses to join over a gap or an overlap', () => {
    const range = { start: byteOf(2), end: byteOf(3) };
    const { span } = readUnit(fileOf(compressed), range);
    const join = (block, unit) => bzip2.join(PATH, { at: blocks[block], crc: 0 }, range, unit);
    assert.equal(join(2, span).at, blocks[3]);
    assert.equal(join(1, span), undefined);
    assert.equal(join(3, span), undefined);
    assert.equal(join(2, { ...span, first: null }), undefined);
  });

  it('joins units of more than 32 blocks', () => {
    const long = Buffer.concat(Array(9).fill(text));
    const file = compress(long);
    assertBytes(decode(file, [file.length >> 4]), long);
  });

  it('finds a magic across two scan windows, terabytes into a file', () => {
    const offset = 2 ** 42 + 3;
    const read = (into, position) => {
      const zeros = Math.min(Math.max(offset - position, 0), into.length);
      into.fill(0, 0, zeros);
      return zeros + compressed.subarray(Math.max(position - offset, 0)).copy(into, zeros);
    };
    const file = { path: PATH, size: offset + compressed.length, read };
    for (let lead = 65_526; lead < 65_534; lead++) {
      const { bytes, span } = readUnit(file, { start: offset - lead, end: file.size });
      assertBytes(bytes, text);
      assert.deepEqual([span.first, span.next], [offset * 8 + 32, file.size * 8]);
    }
  });

  it('passes over a false magic', () => {
    // A block lists the bytes that it uses as a bit map, so these bytes spell the magic there.
    const input = Buffer.from([...BLOCK_MAGIC].flatMap((bit, byte) => (bit === '1' ? [byte] : [])));
    const file = streams(input, input);
    assert.equal(magicsIn(toBits(file)).length, 4);
    for (const cuts of [[5], everyByte(file)]) {
      assert.deepEqual(stitch(file, cuts), { bytes: Buffer.concat([input, input]), rereads: 0 });
    }
  });

  it('does not join a unit that began at valid blocks hidden inside another', () => {
    // Unused selectors can hold any bits that lack six ones in a row.
    let decoy = '111111';
    for (let attempt = 0; decoy.includes('111111'); attempt++) {
      const bits = toBits(compress(`decoy ${attempt}`));
      decoy = `${bits.slice(32, bits.lastIndexOf(END_MAGIC)).repeat(2)}${BLOCK_MAGIC}0`;
    }
    const input = noise(5000);
    const file = addSelectors(compress(input), () => decoy);
    const [, hidden] = magicsIn(toBits(file));
    const range = { start: 5, end: (hidden >> 3) + 1 };
    const seam = { at: file.length * 8, crc: 0 };
    const { span } = readUnit(fileOf(file), range);
    assert.equal(span.first, hidden);
    assert.equal(bzip2.join(PATH, seam, range, span), undefined);
    assert.deepEqual(bzip2.join(PATH, seam, range, readUnit(fileOf(file), range, seam.at).span), seam);
    assertBytes(decode(file), input);
  });
});
