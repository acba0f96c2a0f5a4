import { UserError } from '../util/errors.js';
import type { ByteFile, ByteRange, Chunk, Codec, DecoderState, Span } from './codec.js';

/** The bytes at hand are too few to tell. It is never returned at the end of the input. */
export const MORE = -1;

export const MAX_RECORD_BYTES = 64 << 20;

/** Finds the edges of records. An answer other than MORE must not depend on how many bytes follow it. */
export interface Splitter {
  /** The first offset that looks like a record's start, or the length at the end of the input. May be wrong. */
  guess(bytes: Buffer, atEnd: boolean): number;
  /** Where the record after the one at `start` begins. */
  next(bytes: Buffer, start: number, atEnd: boolean): number;
}

/** Values that records take from an earlier one. Null where there is no such record. */
export type Context = Record<string, string | number | boolean> | null;

/** The state between two units. */
export interface Boundary {
  /** The decoder's state. It is called `seam` because stored receipts use that name. */
  seam: DecoderState;
  /** Decoded bytes before the next unit. */
  offset: number;
  /** Decoded bytes at the start of the next unit that belong to an earlier record, or to the header. */
  skip: number;
  context?: Context;
}

/** Where a unit began and ended. Offsets count decoded bytes from its first block. */
export interface Edges {
  span: Span;
  /** Decoded bytes in the unit's own blocks. */
  length: number;
  begin: number;
  end: number;
  /** Absent where the unit did not change it. */
  context?: Context;
}

/** Takes whole records: record i is `bytes` from `bounds[i]` to `bounds[i + 1]`, and `bytes` starts at `base`. */
export type RecordBatch = (bytes: Buffer, bounds: number[], base: number, isLast: boolean) => void;

export const firstBoundary = (headerBytes: number): Boundary => ({
  seam: { at: 0, crc: 0 },
  offset: 0,
  skip: headerBytes,
});

/** The decoded bytes from the first unfinished record onwards. */
class Window {
  private buffer = Buffer.allocUnsafe(0);
  bytes = this.buffer;
  base = 0;
  /** Unknown, and so infinite, until the last owned chunk has passed. */
  ownLength = Infinity;
  atEnd = false;

  constructor(private readonly chunks: Iterator<Chunk, void>) {}

  /** Drops what lies before `keepFrom` and at least doubles the rest, so that rescans of a long record stay linear. */
  advance(keepFrom: number): void {
    const dropped = Math.min(keepFrom - this.base, this.bytes.length);
    const kept = this.bytes.length - dropped;
    this.buffer.copyWithin(0, dropped, this.bytes.length);
    this.base += dropped;
    let length = kept;
    while (length <= 2 * kept && !this.atEnd) {
      const { done, value } = this.chunks.next();
      if (done || !value.owned) this.ownLength = Math.min(this.ownLength, this.base + length);
      if (done) this.atEnd = true;
      else length += this.append(value.bytes, length);
    }
    this.bytes = this.buffer.subarray(0, length);
  }

  private append(chunk: Buffer, at: number): number {
    if (at + chunk.length > this.buffer.length) {
      const larger = Buffer.allocUnsafe(Math.ceil((at + chunk.length) * 1.5));
      this.buffer.copy(larger, 0, 0, at);
      this.buffer = larger;
    }
    return chunk.copy(this.buffer, at);
  }
}

export interface RangeOfFile {
  file: ByteFile;
  codec: Codec;
  range: ByteRange;
}

/** Reads the records that start in a range: from `boundary` where the true start is known, else from a guess. */
export function readRecords(
  { file, codec, range }: RangeOfFile,
  splitter: Splitter,
  boundary: Boundary | undefined,
  take: RecordBatch,
): Edges {
  const reader = codec.read(file, range, boundary?.seam.at);
  const window = new Window(reader.chunks);
  const limit = (start: number, end: number): void => {
    if (end - start <= MAX_RECORD_BYTES) return;
    throw new UserError(
      `Cannot read ${file.path}: the record at byte ${(boundary?.offset ?? 0) + window.base + start} of its text ` +
        `is over the limit of ${MAX_RECORD_BYTES >> 20} MiB.\nThe file is probably damaged there: get it again.`,
    );
  };

  let begin = boundary?.skip ?? MORE;
  while (begin === MORE) {
    limit(0, window.bytes.length);
    window.advance(0);
    begin = splitter.guess(window.bytes, window.atEnd);
  }

  for (let position = begin; ; window.advance(position)) {
    const { bytes, base, atEnd, ownLength } = window;
    let start = position - base;
    const bounds = [start];
    while (start < bytes.length && base + start < ownLength) {
      const next = splitter.next(bytes, start, atEnd);
      limit(start, next === MORE ? bytes.length : next);
      if (next === MORE) break;
      bounds.push((start = next));
    }
    take(bytes, bounds, base, atEnd && start === bytes.length);
    position = base + start;
    if (position >= ownLength) return { span: reader.span(), length: ownLength, begin, end: position };
  }
}

/** The boundary after a unit, or undefined if the unit did not begin where the one before it ended. */
export function joinUnit(
  path: string,
  codec: Codec,
  range: ByteRange,
  boundary: Boundary,
  edges: Edges,
): Boundary | undefined {
  const { length, begin, end } = edges;
  const passedOver = boundary.skip >= length;
  if (passedOver ? begin < length : begin !== boundary.skip) return undefined;
  const seam = codec.join(path, boundary.seam, range, edges.span);
  const context = edges.context === undefined ? boundary.context : edges.context;
  return (
    seam && {
      seam,
      context,
      offset: boundary.offset + length,
      skip: (passedOver ? boundary.skip : end) - length,
    }
  );
}
