import { viewOf } from '../../util/bytes.js';
import type { ByteFile } from '../codec.js';
import { MAGIC_BITS, Undecodable } from './format.js';

const WINDOW_BYTES = 1 << 16;

/** How far a caller may read `view` past the cursor after one call of `refill`. */
const LOOKAHEAD_BYTES = 256;

/** Reads a file bit by bit, most significant first, through a small window. */
export class BitReader {
  private readonly window = Buffer.allocUnsafe(WINDOW_BYTES + LOOKAHEAD_BYTES);
  readonly view = viewOf(this.window);
  /** The next bit, counted from the window's start so that hot loops stay within 32-bit integers. */
  cursor = 0;
  private windowStart = 0;
  /** The last cursor that the window can serve. */
  private limit = -1;

  constructor(readonly file: ByteFile) {}

  /** The next bit, counted from the file's start. */
  get position(): number {
    return this.windowStart * 8 + this.cursor;
  }

  get byte(): number {
    return Math.floor(this.position / 8);
  }

  /** Bits up to the end of the file; negative after reading past it. */
  get remaining(): number {
    return this.file.size * 8 - this.position;
  }

  seek(position: number): void {
    const cursor = position - this.windowStart * 8;
    if (cursor >= 0 && cursor <= this.limit) this.cursor = cursor | 0;
    else this.load(position);
  }

  /** Makes the bytes ahead of the cursor readable in `view`. Those past the end of the file are zero. */
  refill(): void {
    if (this.cursor > this.limit) this.load(this.position);
  }

  /** Reads 1 to 24 bits. */
  read(count: number): number {
    this.refill();
    const value = peek(this.view, this.cursor) >>> (32 - count);
    this.cursor += count;
    return value;
  }

  readMagic(): number {
    return this.read(MAGIC_BITS / 2) * 2 ** (MAGIC_BITS / 2) + this.read(MAGIC_BITS / 2);
  }

  readCrc(): number {
    return this.read(16) * 2 ** 16 + this.read(16);
  }

  /** The error for bad bits at `byte`, unless they were only the zeros past the end of a cut file. */
  damage(cause: string, byte = this.byte): Undecodable {
    return this.remaining < 0 ? this.cut() : new Undecodable(this.file.path, byte, cause);
  }

  cut(): Undecodable {
    return new Undecodable(this.file.path, this.file.size, 'the file ends inside a bzip2 stream');
  }

  private load(position: number): void {
    if (position > this.file.size * 8) throw this.cut();
    this.windowStart = Math.floor(position / 8);
    this.cursor = (position % 8) | 0;
    const length = this.file.read(this.window, this.windowStart);
    this.window.fill(0, length, Math.min(length + LOOKAHEAD_BYTES, this.window.length));
    this.limit = Math.min(length, WINDOW_BYTES) * 8;
  }
}

/** The bits from `cursor` on, aligned to the top of a word. At least 25 are valid. */
export const peek = (view: DataView, cursor: number): number => view.getInt32(cursor >>> 3) << (cursor & 7);
