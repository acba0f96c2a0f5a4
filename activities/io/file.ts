import { hash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { bzip2, isBzip2 } from './bzip2/index.js';
import type { ByteFile, Codec } from './codec.js';
import { InputChanged, WrongFormat } from './errors.js';
import { plain } from './plain.js';

export const codecs = { plain, bzip2 } satisfies Record<string, Codec>;
export type CodecName = keyof typeof codecs;

/** A file as it was when a plan saw it. */
export interface FileStamp {
  path: string;
  size: number;
  modifiedMs: number;
}

const END_BYTES = 1 << 16;

const OTHER_PACKINGS = {
  '1f8b': 'gzip',
  '377abcaf': '7z',
  fd377a58: 'xz',
  '5d0000': 'lzma',
  '28b52ffd': 'zstd',
  '504b0304': 'zip or Excel',
};

export function stampOf(path: string): FileStamp | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && { path, size: stats.size, modifiedMs: stats.mtimeMs };
}

export function assertUnchanged({ path, size, modifiedMs }: FileStamp): void {
  const now = stampOf(path);
  if (now?.size !== size || now.modifiedMs !== modifiedMs) throw new InputChanged(path);
}

/** Runs `use` on the file. Whatever it gives or throws counts only if the file was as stamped throughout. */
export async function withFile<T>(stamp: FileStamp, use: (file: ByteFile) => T | Promise<T>): Promise<T> {
  assertUnchanged(stamp);
  const fd = openSync(stamp.path, 'r');
  const read = (into: Buffer, position: number): number => readSync(fd, into, 0, into.length, position);
  try {
    return await use({ path: stamp.path, size: fstatSync(fd).size, read });
  } finally {
    closeSync(fd);
    assertUnchanged(stamp);
  }
}

function bytesAt(file: ByteFile, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, file.read(bytes, position));
}

export const hashOfEnds = (file: ByteFile): string =>
  hash(
    'sha256',
    Buffer.concat([0, Math.max(0, file.size - END_BYTES)].map((at) => bytesAt(file, at, END_BYTES))),
  );

/** Chooses by content, since names lie. */
export function codecOf(file: ByteFile): CodecName {
  const head = bytesAt(file, 0, 16);
  if (isBzip2(head)) return 'bzip2';
  const packing = Object.entries(OTHER_PACKINGS).find(([magic]) => head.toString('hex').startsWith(magic));
  if (!packing) return 'plain';
  throw new WrongFormat(
    file.path,
    `it is in ${packing[1]} format`,
    'Unpack or export it, and give --input the plain or bzip2 file.',
  );
}

/** The first `length` decoded bytes, or all of a shorter file. */
export function headOf(file: ByteFile, codec: CodecName, length: number): Buffer {
  const { chunks } = codecs[codec].read(file, { start: 0, end: file.size }, 0);
  const parts: Buffer[] = [];
  for (let missing = length; missing > 0;) {
    const { done, value } = chunks.next();
    if (done) break;
    parts.push(Buffer.from(value.bytes.subarray(0, missing)));
    missing -= value.bytes.length;
  }
  return Buffer.concat(parts);
}
