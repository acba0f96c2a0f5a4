// A solid archive places its members in decoded bytes. To split one, a first pass finds each unit's decoded size.
import type { Boundary } from '../../lib/formats/records.js';
import type { Origin } from '../../lib/formats/stream.js';
import type { Lake } from '../../lib/lake/lake.js';
import type { MergedTable } from '../../lib/lake/table.js';
import { readReceipt, writeReceipt } from '../../lib/lake/write/receipts.js';
import type { PlannedFile, Stretch } from './input.js';
import type { FileSource, Format, Layout } from './source.js';

export const SIZING: Layout = { format: 'sizing', collection: '', headerBytes: 0 };

export const isSizing = (file: PlannedFile): boolean => file.layout.format === SIZING.format;

/** To the sizing pass, all bytes are padding. */
export const formatOf = (source: FileSource<never>, file: PlannedFile): Format =>
  source.formats[file.layout.format] ?? {
    table: source.table,
    version: 1,
    unitBytes: 0,
    reader: () => ({ guess: () => 0, next: (bytes) => bytes.length, parse: () => () => undefined }),
  };

export const tablesOf = (source: FileSource<never>): MergedTable[] => [
  ...new Set([source.table, ...Object.values(source.formats).map((format) => format.table)]),
];

/** The state at the start of each unit of the stream. */
type Sizes = Pick<Boundary, 'seam' | 'offset'>[];

export const storeSizes = (
  lake: Lake,
  table: MergedTable,
  stream: PlannedFile,
  starts: Sizes,
): Promise<void> =>
  writeReceipt(
    lake,
    table,
    `${stream.id}/sizes`,
    starts.map(({ seam, offset }) => ({ seam, offset })),
  );

/** Undefined until the stream has been sized. */
export function stretchOf(
  lake: Lake,
  table: MergedTable,
  stream: PlannedFile,
  member: NonNullable<Origin['member']>,
): Stretch | undefined {
  const starts = readReceipt<Sizes>(lake, table, `${stream.id}/sizes`);
  if (!starts) return undefined;
  const first = starts.findLastIndex(({ offset }) => offset <= member.start);
  const within = starts.slice(first).filter(({ offset }) => offset < member.start + member.size);
  return { first, seam: starts[first]!.seam, offsets: within.map(({ offset }) => offset - member.start) };
}
