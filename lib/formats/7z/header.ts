// The layout of a 7z archive's header. Only what is needed to find and check its members is kept.

/** The header contradicts itself or ends early. */
export class BadHeader extends Error {}

export interface Folder {
  /** Method ids in hex, with their properties. More than one means filters or encryption. */
  coders: { id: string; properties: string }[];
  /** Counted from the end of the 32-byte signature header. */
  packStart: number;
  packSize: number;
  size: number;
  crc?: number;
  /** The files in it, in order. */
  streams: { size: number; crc?: number }[];
}

export interface Header {
  folders: Folder[];
  /** The files that have data, in the order of the folders' streams. */
  files: { name: string; modifiedMs?: number }[];
  /** True if this only describes the folder that holds the real header. */
  isEncoded: boolean;
}

const ID = {
  end: 0,
  header: 1,
  mainStreams: 4,
  files: 5,
  packInfo: 6,
  unpackInfo: 7,
  subStreams: 8,
  size: 9,
  crc: 10,
  folder: 11,
  unpackSize: 12,
  streamCounts: 13,
  emptyStream: 14,
  name: 17,
  modified: 20,
  encodedHeader: 23,
};

class Cursor {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    if (this.at + length > this.bytes.length) throw new BadHeader();
    return this.bytes.subarray(this.at, (this.at += length));
  }

  byte(): number {
    return this.take(1)[0]!;
  }

  /** Moves past `id` if it is next. */
  has(id: number): boolean {
    return this.bytes[this.at] === id && ++this.at > 0;
  }

  expect(id: number): void {
    if (!this.has(id)) throw new BadHeader();
  }

  /** The first byte's leading ones count the low bytes that follow. Its other bits are the high part. */
  number(): number {
    const first = this.byte();
    const extra = Math.clz32(~(first << 24));
    return this.take(extra).reduceRight((value, byte) => value * 256 + byte, first & (0x7f >> extra));
  }

  /** Each entry takes at least a bit, which keeps a false count from taking memory. */
  list<T>(count: number, read: (i: number) => T): T[] {
    if (count > 8 * this.bytes.length) throw new BadHeader();
    return Array.from({ length: count }, (_, i) => read(i));
  }

  bits(count: number): boolean[] {
    const bytes = this.take(Math.ceil(count / 8));
    return this.list(count, (i) => (bytes[i >> 3]! & (0x80 >> (i & 7))) !== 0);
  }

  /** Which entries of a list have a value. */
  private present(count: number): boolean[] {
    return this.byte() ? this.list(count, () => true) : this.bits(count);
  }

  checksums(count: number): (number | undefined)[] {
    return this.present(count).map((has) => (has ? this.take(4).readUInt32LE() : undefined));
  }

  /** In milliseconds since 1970. The header counts tenths of a microsecond since 1601. */
  times(count: number): (number | undefined)[] {
    const present = this.present(count);
    this.expect(0);
    return present.map((has) =>
      has ? Number(this.take(8).readBigUInt64LE() / 10_000n) + Date.UTC(1601, 0) : undefined,
    );
  }
}

function readCoders(cursor: Cursor): {
  coders: Folder['coders'];
  outputs: number;
  packs: number;
  mainOutput: number;
} {
  let [inputs, outputs] = [0, 0];
  const coders = cursor.list(cursor.number(), () => {
    const flags = cursor.byte();
    const id = cursor.take(flags & 0x0f).toString('hex');
    inputs += flags & 0x10 ? cursor.number() : 1;
    outputs += flags & 0x10 ? cursor.number() : 1;
    return { id, properties: flags & 0x20 ? cursor.take(cursor.number()).toString('hex') : '' };
  });
  const bound = new Set(cursor.list(outputs - 1, () => (cursor.number(), cursor.number())));
  const packs = inputs - outputs + 1;
  if (packs > 1) cursor.list(packs, () => cursor.number());
  return {
    coders,
    outputs,
    packs,
    mainOutput: cursor.list(outputs, (i) => i).find((i) => !bound.has(i)) ?? 0,
  };
}

function readFolders(cursor: Cursor): Folder[] {
  if (!cursor.has(ID.packInfo)) return [];
  let packStart = cursor.number();
  const packCount = cursor.number();
  cursor.expect(ID.size);
  const packSizes = cursor.list(packCount, () => cursor.number()).reverse();
  if (cursor.has(ID.crc)) cursor.checksums(packCount);
  cursor.expect(ID.end);

  cursor.expect(ID.unpackInfo);
  cursor.expect(ID.folder);
  const count = cursor.number();
  cursor.expect(0);
  const graphs = cursor.list(count, () => readCoders(cursor));
  cursor.expect(ID.unpackSize);
  const sizes = graphs.map(
    ({ outputs, mainOutput }) => cursor.list(outputs, () => cursor.number())[mainOutput] ?? 0,
  );
  const crcs = cursor.has(ID.crc) ? cursor.checksums(count) : [];
  cursor.expect(ID.end);

  return graphs.map(({ coders, packs }, i) => {
    const packSize = cursor.list(packs, () => packSizes.pop() ?? 0).reduce((a, b) => a + b, 0);
    const whole = { size: sizes[i]!, crc: crcs[i] };
    return { coders, packStart: (packStart += packSize) - packSize, packSize, ...whole, streams: [whole] };
  });
}

function readSubStreams(cursor: Cursor, folders: Folder[]): void {
  const counts = cursor.has(ID.streamCounts) ? folders.map(() => cursor.number()) : folders.map(() => 1);
  const hasSizes = cursor.has(ID.size);
  for (const [i, folder] of folders.entries()) {
    if (counts[i] === 1) continue;
    let left = folder.size;
    folder.streams = cursor.list(counts[i]!, (j) => {
      const size = hasSizes && j < counts[i]! - 1 ? cursor.number() : left;
      if ((left -= size) < 0) throw new BadHeader();
      return { size };
    });
  }
  const unchecked = folders.flatMap((folder) => folder.streams).filter((stream) => stream.crc === undefined);
  if (cursor.has(ID.crc)) cursor.checksums(unchecked.length).forEach((crc, i) => (unchecked[i]!.crc = crc));
  cursor.expect(ID.end);
}

function readStreams(cursor: Cursor): Folder[] {
  const folders = readFolders(cursor);
  if (cursor.has(ID.subStreams)) readSubStreams(cursor, folders);
  cursor.expect(ID.end);
  return folders;
}

function readFiles(cursor: Cursor): Header['files'] {
  const count = cursor.number();
  let names: string[] = [];
  let times: (number | undefined)[] = [];
  let empty: boolean[] = [];
  for (let id; (id = cursor.byte()) !== ID.end;) {
    const data = cursor.take(cursor.number());
    if (id === ID.emptyStream) empty = new Cursor(data).bits(count);
    if (id === ID.name) names = data.toString('utf16le', 1).split('\0');
    if (id === ID.modified) times = new Cursor(data).times(count);
  }
  // What 7z reads from a pipe has no name.
  return cursor
    .list(count, (i) => ({ name: names[i] ?? '', modifiedMs: times[i] }))
    .filter((_, i) => !empty[i]);
}

export function parseHeader(bytes: Buffer): Header {
  const cursor = new Cursor(bytes);
  if (cursor.has(ID.encodedHeader)) return { folders: readStreams(cursor), files: [], isEncoded: true };
  cursor.expect(ID.header);
  const folders = cursor.has(ID.mainStreams) ? readStreams(cursor) : [];
  return { folders, files: cursor.has(ID.files) ? readFiles(cursor) : [], isEncoded: false };
}
