import type { BitReader } from './bits.js';
import { invert } from './bwt.js';
import { blockCrc } from './crc.js';
import type { RunExpander } from './expand.js';
import { MAGIC_BITS, Undecodable } from './format.js';
import { readColumn } from './symbols.js';

export interface Block {
  bytes: Buffer;
  crc: number;
}

/**
 * Decodes and checks the block whose magic is next in `bits`. The stages keep their working arrays in their
 * modules, which is safe because a block is decoded in one synchronous call. Only the output is the caller's own.
 */
export function readBlock(bits: BitReader, expander: RunExpander): Block {
  const { byte } = bits;
  bits.seek(bits.position + MAGIC_BITS);
  const crc = bits.readCrc();
  if (bits.read(1)) {
    throw new Undecodable(
      bits.file.path,
      byte,
      'the block is marked as randomised, an obsolete form that is not supported',
      'If `bzip2 -t` accepts the file, decompress and compress it anew; otherwise download it again.',
    );
  }
  const origin = bits.read(24);
  const column = readColumn(bits);
  if (origin >= column.length) throw bits.damage("a block's origin lies outside it", byte);
  const bytes = expander.expand(invert(column, origin));
  if (blockCrc(bytes) !== crc) throw bits.damage("a block's checksum is wrong", byte);
  return { bytes, crc };
}
