import { UserError } from '../../util/errors.js';

/** The 48-bit marks that open a block and close a stream. Neither is aligned to a byte. */
export const BLOCK_MAGIC = 0x314159265359;
export const END_MAGIC = 0x177245385090;
export const MAGIC_BITS = 48;
export const CRC_BITS = 32;
export const HEADER_BYTES = 4;

/** The block limit of level 9. It serves every level, because a unit in mid-stream never sees the header. */
export const MAX_BLOCK_BYTES = 900_000;

/** Whether the bytes open with a stream header: "BZh" and a level. */
export const isBzip2 = (head: Buffer): boolean => /^BZh[1-9]/.test(head.toString('latin1', 0, HEADER_BYTES));

/** Bytes that cannot be decoded, as opposed to a failure to read them. */
export class Undecodable extends UserError {
  constructor(path: string, byte: number, cause: string, nextStep = 'Download it again.') {
    super(`Cannot decompress ${path} at byte ${byte}: ${cause}. ${nextStep}`);
  }
}
