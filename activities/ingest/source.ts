import type { ByteRange } from '../io/codec.js';
import type { CodecName, FileStamp } from '../io/file.js';
import type { Splitter } from '../io/records.js';
import type { Lake } from '../lake/lake.js';
import type { Columns, MergedTable, Row } from '../lake/table.js';

/** All that shapes a file's rows. It is part of the input's identity, so it must be plain JSON. */
export interface Layout {
  collection: string;
  /** Decoded bytes before the first record. */
  headerBytes: number;
}

export interface Inspected {
  path: string;
  /** The first `length` decoded bytes, or all of a shorter file. */
  head(length: number): Buffer;
}

export interface RecordReader<C extends Columns> extends Splitter {
  /**
   * Prepares a batch of records, and returns a function that gives record i's row, or undefined for a record that is
   * only padding. That function throws BadRecord to make a reject.
   */
  parse(bytes: Buffer, bounds: number[]): (i: number) => Row<C> | undefined;
}

/** What is particular to one kind of input file. */
export interface FileSource<Input, L extends Layout, C extends Columns, Extra = unknown> {
  table: MergedTable<C>;
  /** Raise it when the same bytes would give other rows, so that files are read again. */
  version: number;
  /** The most bytes of an uncompressed file that one unit should take. */
  unitBytes: number;
  /** Looks at a file's start. Throws WrongFormat if the file is of another kind. */
  inspect(file: Inspected, input: Input): L;
  reader(layout: L): RecordReader<C>;
  /** Adds to the result. */
  summarize?(lake: Lake, collections: string[]): Promise<Extra>;
}

/** A file in a plan. */
export interface PlannedFile<L extends Layout = Layout> extends FileStamp {
  /** Stays the same while the content, the units and the layout do, wherever the file is moved. */
  id: string;
  codec: CodecName;
  layout: L;
  unitBytes: number;
}

export interface Skipped {
  path: string;
  reason: string;
}

export const unitCount = (file: PlannedFile): number => Math.ceil(file.size / file.unitBytes);

export const rangeOf = (file: PlannedFile, index: number): ByteRange => ({
  start: index * file.unitBytes,
  end: Math.min(file.size, (index + 1) * file.unitBytes),
});
