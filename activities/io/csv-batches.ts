import { open, type FileHandle } from 'node:fs/promises';
import type { CsvSplitter } from './csv.js';
import { MAX_RECORD_BYTES } from './records.js';

const BATCH_BYTES = 1 << 18;
/** A packed file has to be decoded on one core and into memory, so only this much of it is looked at. */
const MOST_PACKED_BYTES = 64 << 20;

/** The first `length` bytes of an input's text as UTF-8, or all of a shorter one. */
type Head = (length: number) => Promise<Buffer>;

/** Bytes of the text, fewer only at its end. Undefined for those that are out of reach. */
type ReadAt = (position: number, length: number) => Promise<Buffer | undefined>;

function fromFile(file: FileHandle): ReadAt {
  return async (position, length) => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  };
}

function fromHead(head: Head): ReadAt {
  let decoded: Buffer = Buffer.alloc(0);
  let asked = 0;
  return async (position, length) => {
    const end = position + length;
    if (end > asked && decoded.length === asked) {
      if (end > MOST_PACKED_BYTES) return undefined;
      // Each call decodes from the start, so the steps are few and large.
      asked = Math.min(MOST_PACKED_BYTES, asked === 0 ? end : 16 * end);
      decoded = await head(asked);
    }
    return decoded.subarray(position, end);
  };
}

/**
 * Walks an input's records from `start` on, for a look at them before it is loaded. It covers all of a plain file and
 * the first 64 MiB of any other. Each batch is cut by the splitter that `splitter` gives at that time.
 */
export async function* csvBatches(
  { path, head }: { path: string; head: Head },
  start: number,
  splitter: () => CsvSplitter,
): AsyncGenerator<Buffer> {
  const file = await open(path);
  try {
    // A file is plain if its text starts as its bytes do.
    const isPlain = (await fromFile(file)(0, start))!.equals(await head(start));
    const readAt = isPlain ? fromFile(file) : fromHead(head);
    for (let position = start, length = BATCH_BYTES; length <= 2 * MAX_RECORD_BYTES;) {
      const bytes = await readAt(position, length);
      if (!bytes?.length) return;
      const end = splitter()
        .boundsOf(bytes, 0, bytes.length < length)
        .at(-1)!;
      if (end > 0) yield bytes.subarray(0, end);
      position += end;
      length = end > 0 ? BATCH_BYTES : 2 * length;
    }
  } finally {
    await file.close();
  }
}
