import { open } from 'node:fs/promises';
import type { CsvSplitter } from './csv.js';
import { MAX_RECORD_BYTES } from './records.js';

const BATCH_BYTES = 1 << 18;
/** A packed file has to be decoded on one core and into memory, so only this much of it is looked at. */
const MOST_PACKED_BYTES = 64 << 20;

/** A file, or a member of an archive. `head` gives the start of its text as UTF-8. */
interface Text {
  path: string;
  head(length: number): Promise<Buffer>;
}

async function bytesOfFile(path: string, position: number, length: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/**
 * Walks a file's records from `start` on, for a look at them before it is loaded. It covers all of a plain file and
 * the first 64 MiB of any other. Each batch is cut by the splitter that `splitter` gives at that time.
 */
export async function* csvBatches(
  { path, head }: Text,
  start: number,
  splitter: () => CsvSplitter,
): AsyncGenerator<Buffer> {
  let decoded = await head(start + BATCH_BYTES);
  let asked = start + BATCH_BYTES;
  const isPlain = decoded.equals(await bytesOfFile(path, 0, asked));

  for (let position = start, length = BATCH_BYTES; length <= 2 * MAX_RECORD_BYTES;) {
    if (!isPlain && position + length > asked && decoded.length === asked) {
      if (asked >= MOST_PACKED_BYTES) return;
      asked = Math.min(MOST_PACKED_BYTES, 16 * (position + length));
      decoded = await head(asked);
      continue;
    }
    const bytes = isPlain
      ? await bytesOfFile(path, position, length)
      : decoded.subarray(position, position + length);
    if (bytes.length === 0) return;
    const atEnd = bytes.length < length;
    const end = splitter().boundsOf(bytes, 0, atEnd).at(-1)!;
    if (end > 0) yield bytes.subarray(0, end);
    position += end;
    length = end > 0 ? BATCH_BYTES : 2 * length;
  }
}
