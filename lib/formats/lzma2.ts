// Stack Overflow's dump is LZMA2, which node-liblzma decodes three times as fast as lzma-native. It reads only xz
// files, so it is given the start of one. It has binaries for fewer systems, and so is optional.
import { crc32 } from 'node:zlib';

const XZ_MAGIC = Buffer.from('fd377a585a00', 'hex');
const LZMA2_FILTER = 0x21;

type Decode = (packed: AsyncIterable<Buffer>) => AsyncIterable<Buffer>;

function checked(...bytes: number[]): Buffer {
  const all = Buffer.from([...bytes, 0, 0, 0, 0]);
  all.writeUInt32LE(crc32(Buffer.from(bytes)), bytes.length);
  return all;
}

/** A stream with no checksum of its own, and a block with one filter. */
const xzStart = (dictionaryCode: number): Buffer =>
  Buffer.concat([XZ_MAGIC, checked(0, 0), checked(2, 0, LZMA2_FILTER, 1, dictionaryCode, 0, 0, 0)]);

/** Undefined where the package is not installed. The caller must check the length and checksum of what it gets. */
export async function quickLzma2(dictionaryCode: number): Promise<Decode | undefined> {
  const library = await import('node-liblzma').catch(() => undefined);
  if (!library) return undefined;
  return async function* (packed) {
    const decoder = library.createUnxz({ chunkSize: 1 << 20 });
    const decoded: Buffer[] = [];
    let failure: Error | undefined;
    let wake = (): void => {};
    decoder.on('data', (chunk) => decoded.push(chunk as Buffer));
    decoder.on('error', (error) => ((failure = error as Error), wake()));
    const write = (piece: Buffer): Promise<void> =>
      new Promise((resolve) => decoder.write(piece, (wake = () => resolve())));

    // The stream is never ended, since the xz file has no end. One piece is decoded while the last is being read.
    let writing = write(xzStart(dictionaryCode));
    try {
      for await (const piece of packed) {
        await writing;
        if (failure) break;
        writing = write(piece);
        yield* decoded.splice(0);
      }
      await writing;
      yield* decoded;
      if (failure) throw failure;
    } finally {
      await writing;
      decoder.close();
    }
  };
}
