import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { invert } from '../../../../lib/formats/bzip2/bwt.js';
import { bzip2, isBzip2 } from '../../../../lib/formats/bzip2/index.js';
import { describeSamples, sample } from '../../../support/samples.js';
import { addSelectors, assertBytes, compress, decode, fileOf, history, noise, oracle } from './support.js';

const assertRoundTrip = (input, level = 9) => assertBytes(decode(compress(input, level)), input);

describe('bzip2 decoding', () => {
  it('knows a header', () => {
    for (const head of ['BZh1', 'BZh91AY']) assert.ok(isBzip2(Buffer.from(head)));
    for (const head of ['', 'BZh', 'BZh0', 'BZ09', ' BZh9']) assert.ok(!isBzip2(Buffer.from(head)));
  });

  for (const level of [1, 9]) {
    it(`agrees with unbzip2-stream at level ${level}`, async () => {
      const compressed = compress(Buffer.concat([history(1_000_000), noise(50_000)]), level);
      assertBytes(decode(compressed), await oracle(compressed));
    });
  }

  it('decodes a full block that does not compress', () => assertRoundTrip(noise(910_000)));

  it('expands runs of any length at any position', () => {
    const length = fc.oneof(fc.integer({ min: 1, max: 6 }), fc.integer({ min: 1, max: 600 }));
    const run = fc.tuple(length, fc.constantFrom(0, 1, 2, 97, 251, 255));
    fc.assert(
      fc.property(fc.array(run, { maxLength: 30 }), (runs) =>
        assertRoundTrip(Buffer.concat(runs.map(([count, byte]) => Buffer.alloc(count, byte))), 1),
      ),
      { seed: 1, numRuns: 150 },
    );
  });

  it('finds a run in the last bytes of a block', () => {
    for (let lead = 0; lead < 9; lead++) {
      for (const run of ['zzz', 'zzzz', 'zzzzz'])
        assertRoundTrip(Buffer.from('abcdefgh'.slice(0, lead) + run), 1);
    }
  });

  it('decodes periodic blocks, whose links form several cycles', () => {
    for (const period of [Buffer.from('ab'), Buffer.from('abc'), noise(1024), noise(5000)]) {
      assertRoundTrip(Buffer.alloc(period.length * Math.floor(60_000 / period.length), period));
    }
  });

  it('inverts a full block of one byte, in which every row links to itself', () => {
    const length = 900_000;
    const counts = new Int32Array(256).fill(length, 7, 8);
    assertBytes(
      invert({ runs: Int32Array.of((length << 8) | 7), counts, length }, 5),
      Buffer.alloc(length, 7),
    );
  });

  it('decodes a block that expands to 46 MB', () => {
    const input = Buffer.alloc(45_899_235, 'a');
    const compressed = compress(input, 9);
    const { chunks } = bzip2.read(fileOf(compressed), { start: 0, end: compressed.length }, 0);
    assertBytes(chunks.next().value.bytes, input);
  });

  it('accepts 32,767 selectors', () => {
    const input = history(5000);
    assertBytes(decode(addSelectors(compress(input), (room) => '0'.repeat(room))), input);
  });

  it("leaves a reader's chunk alone while another reader works", () => {
    const inputs = [history(50_000), noise(50_000)];
    const chunks = inputs.map((input) => {
      const file = fileOf(compress(input));
      return bzip2.read(file, { start: 0, end: file.size }, 0).chunks.next().value;
    });
    chunks.forEach(({ bytes }, index) => assertBytes(bytes, inputs[index]));
  });
});

describeSamples('bzip2 decoding of real dumps', () => {
  for (const name of ['pages-articles', 'pages-articles-multistream']) {
    it(`agrees with unbzip2-stream on ${name}, read in seven units`, async () => {
      const compressed = readFileSync(sample(`wiki/xml/elwikivoyage-${name}.xml.bz2`));
      const cuts = [1, 2, 3, 4, 5, 6].map((seventh) => Math.floor((compressed.length * seventh) / 7));
      bzip2.check(fileOf(compressed));
      assertBytes(decode(compressed, cuts), await oracle(compressed));
    });
  }
});
