import { createReadStream } from 'node:fs';
import { PassThrough, pipeline, Readable, type Duplex } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import { crc32, createGunzip } from 'node:zlib';
import type { Coders } from 'lzma-native';
import { errorCode, errorMessage, UserError } from '../util/errors.js';
import { bzip2 } from './bzip2/index.js';
import type { ByteFile, ByteRange } from './codec.js';
import { sliceOf, type Packing } from './file.js';
import { quickLzma2 } from './lzma2.js';

/** Where an input's text is in a file, and how it is packed. */
export interface Origin {
  packing: Packing;
  /** The packed bytes, where they are only part of the file. */
  slice?: ByteRange;
  /** In hex: what a 7z header says of an LZMA or LZMA2 stream, which has no header of its own. */
  header?: string;
  /** The part of the unpacked bytes that is wanted. */
  member?: { name: string; start: number; size: number; crc?: number; modifiedMs?: number };
}

/** Small, because the LZMA decoder holds all that one read expands to. */
const READ_BYTES = 1 << 14;
/** Twice what `xz -9` and `7z -mx9` need. */
const MAX_DICTIONARY_BYTES = 512 << 20;

const overLimit = (path: string): UserError =>
  new UserError(
    `Cannot read ${path}: its dictionary is over the limit of 512 MiB.\nUnpack it, and give --input the result.`,
  );

/** With two methods that lzma-native adds. */
type Decoder = Duplex & { cleanup?(): void; totalIn?(): number };

function dictionaryBytes(lzma2Header: string): number {
  const code = parseInt(lzma2Header, 16);
  return (2 + (code & 1)) * 2 ** ((code >> 1) + 11);
}

async function decoderFor({ packing, header = '' }: Origin): Promise<Decoder> {
  if (packing === 'gzip') return createGunzip({ chunkSize: 1 << 18 });
  const { default: lzma } = await import('lzma-native');
  const memlimit = MAX_DICTIONARY_BYTES + (1 << 20);
  if (packing !== 'lzma2')
    return lzma.createStream(packing === 'xz' ? 'streamDecoder' : 'aloneDecoder', { memlimit });
  const dictSize = dictionaryBytes(header);
  return lzma.createStream(
    'rawDecoder' as Coders,
    { filters: [{ id: 'LZMA_FILTER_LZMA2', options: { dictSize } }] } as object,
  );
}

async function* unpacked(
  file: ByteFile,
  origin: Origin,
  onRead: (bytes: number) => void,
): AsyncGenerator<Buffer> {
  const { packing, slice = { start: 0, end: file.size }, header } = origin;
  if (slice.end === slice.start) return;
  if (packing === 'bzip2') {
    const packed = sliceOf(file, slice);
    const watched = {
      ...packed,
      read: (into: Buffer, at: number): number => (onRead(at), packed.read(into, at)),
    };
    const { chunks } = bzip2.read(watched, { start: 0, end: packed.size }, 0);
    // Blocks decode on this thread, which must also send heartbeats.
    for (let next; !(next = chunks.next()).done; await turn()) yield next.value.bytes;
    return;
  }
  let position = 0;
  async function* packed(): AsyncGenerator<Buffer> {
    if (packing === 'lzma' && header) yield Buffer.from(header, 'hex');
    const highWaterMark = 1 << 18;
    for await (const chunk of createReadStream(file.path, {
      start: slice.start,
      end: slice.end - 1,
      highWaterMark,
    })) {
      const step = packing === 'plain' || packing === 'gzip' ? highWaterMark : READ_BYTES;
      for (let at = 0; at < (chunk as Buffer).length; at += step) {
        const piece = (chunk as Buffer).subarray(at, at + step);
        onRead((position += piece.length));
        yield piece;
      }
    }
  }
  if (packing === 'plain') {
    yield* packed();
    return;
  }
  let decoder: Decoder | undefined;
  try {
    if (packing === 'lzma2') {
      if (!(dictionaryBytes(header!) <= MAX_DICTIONARY_BYTES)) throw overLimit(file.path);
      const decode = await quickLzma2(parseInt(header!, 16));
      if (decode) {
        yield* decode(packed());
        return;
      }
    }
    decoder = await decoderFor(origin);
    // Where LZMA data ends before its input does, the decoder's own iterator would wait for ever.
    const output = new PassThrough();
    pipeline(Readable.from(packed(), { highWaterMark: 1 }), decoder, output, () => {});
    yield* output as AsyncIterable<Buffer>;
    if (packing === 'lzma' && !header && decoder.totalIn!() < file.size)
      throw new Error('other bytes follow its end');
  } catch (error) {
    if ((error as Error).name === 'LZMA_MEMLIMIT_ERROR') throw overLimit(file.path);
    if (error instanceof UserError || /^E[A-Z]+$/.test(String(errorCode(error)))) throw error;
    throw damaged(
      file.path,
      `its ${packing} data is cut or damaged near byte ${slice.start + position} (${errorMessage(error)})`,
    );
  } finally {
    decoder?.destroy();
    // The garbage collector does not know how large the dictionary is.
    decoder?.cleanup?.();
  }
}

const damaged = (path: string, cause: string): UserError =>
  new UserError(`Cannot read ${path}: ${cause}.\nDownload it again, then run the same command.`);

export async function* memberOf(
  path: string,
  chunks: AsyncIterable<Buffer>,
  member: NonNullable<Origin['member']>,
): AsyncGenerator<Buffer> {
  const end = member.start + member.size;
  let position = 0;
  let crc = 0;
  for await (const chunk of chunks) {
    const wanted = chunk.subarray(Math.max(0, member.start - position), end - position);
    position += chunk.length;
    if (wanted.length > 0) crc = crc32(wanted, crc);
    // Also when empty, so that the reader can be stopped while other members pass.
    yield wanted;
    if (position >= end) break;
  }
  if (position < end)
    throw damaged(path, `its data ends ${end - position} bytes before the end of ${member.name}`);
  if (crc !== (member.crc ?? crc)) throw damaged(path, `${member.name} does not match its checksum`);
}

/** The UTF-16 encoding that a byte order mark at the start announces. */
export const utf16Of = (head: Buffer): string | undefined =>
  ({ fffe: 'utf-16le', feff: 'utf-16be' })[head.toString('hex', 0, 2)];

export async function* asUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (let chunk of chunks) {
    if (start) {
      chunk = start = Buffer.concat([start, chunk]);
      if (start.length < 2) {
        yield Buffer.alloc(0);
        continue;
      }
      if (utf16Of(start)) decoder = new TextDecoder(utf16Of(start));
      start = undefined;
    }
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
  yield start ?? Buffer.from(decoder?.decode() ?? '');
}

/** An input's bytes from front to back. Each chunk is valid until the next. `onRead` gets the packed bytes so far. */
export function bytesOf(
  file: ByteFile,
  origin: Origin,
  onRead: (bytes: number) => void = () => {},
): AsyncGenerator<Buffer> {
  const chunks = unpacked(file, origin, onRead);
  return origin.member ? memberOf(file.path, chunks, origin.member) : chunks;
}

/** The same as UTF-8. */
export const textOf: typeof bytesOf = (...args) => asUtf8(bytesOf(...args));

/** The first `length` bytes, or all of a shorter input. */
export async function firstBytes(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  length: number,
): Promise<Buffer> {
  const parts: Buffer[] = [];
  let missing = length;
  for await (const chunk of chunks) {
    parts.push(Buffer.from(chunk.subarray(0, missing)));
    if ((missing -= chunk.length) <= 0) break;
  }
  return Buffer.concat(parts);
}
