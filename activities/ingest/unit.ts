import type { ByteFile } from '../../lib/formats/codec.js';
import { withFile } from '../../lib/formats/file.js';
import { inMemory, OutOfBytes, type Decoded } from '../../lib/formats/memory.js';
import { readRecords, type Edges, type Boundary } from '../../lib/formats/records.js';
import type { Columns } from '../../lib/lake/table.js';
import { writeReceipt } from '../../lib/lake/write/receipts.js';
import { stageRows, type RowSink } from '../../lib/lake/write/staging.js';
import { NeedsContext, UserError } from '../../lib/util/errors.js';
import { threadTask, type ThreadContext } from '../context.js';
import { formatOf } from './formats.js';
import { locate, firstBoundaryOf, type PlannedUnit } from './input.js';
import { stemOf, type FileReceipt } from './receipts.js';
import type { Format } from './source.js';

export interface UnitToRead extends PlannedUnit {
  /** The true start, where a guess was found to be wrong. */
  boundary?: Boundary;
  /** For a unit of a stream, its bytes and some after them. */
  decoded?: Decoded;
}

function readRows(
  format: Format,
  wanted: UnitToRead,
  start: Boundary | undefined,
  file: ByteFile,
  sink: RowSink<Columns>,
  checkCancelled: () => void,
): Edges {
  const reader = format.reader(wanted.file.layout, start && (start.context ?? null), wanted.file.name);
  const edges = readRecords(locate(file, wanted), reader, start, (bytes, bounds, base, isLast) => {
    checkCancelled();
    const rowAt = reader.parse(bytes, bounds);
    let isWhole = false;
    for (let i = 0; i + 1 < bounds.length; i++) {
      const text = (): string => bytes.toString('utf8', bounds[i], bounds[i + 1]);
      isWhole = sink.take(base + bounds[i]!, () => rowAt(i), text);
    }
    if (isLast && isWhole)
      sink.take(
        base + bytes.length,
        () => void reader.end?.(),
        () => '',
      );
  });
  return { ...edges, context: reader.context };
}

/** Stages one unit and writes its receipt. Gives null where a guessed start led nowhere, or a stream's bytes ran out. */
async function parseUnit(
  { lake, source, checkCancelled }: ThreadContext,
  sourceName: string,
  wanted: UnitToRead,
): Promise<FileReceipt | null> {
  const { file, index, boundary, decoded } = wanted;
  const format = formatOf(await source(sourceName), file);
  const start = boundary ?? (index === 0 ? firstBoundaryOf(file) : undefined);
  const unit = { input: file.id, index, stem: stemOf(wanted, boundary !== undefined) };
  try {
    const options = {
      ...unit,
      collection: file.layout.collection,
      date: { asOf: file.asOf, isGiven: file.datedBy === 'flag' },
      lacks: format.lacks?.(file.layout),
    };
    const found = await stageRows(lake, format.table, options, (sink) => {
      const read = (bytes: ByteFile): { edges: Edges } => ({
        edges: readRows(format, wanted, start, bytes, sink, checkCancelled),
      });
      return decoded ? read(inMemory(decoded)) : withFile(file, read);
    });
    const receipt = { ...unit, ...found };
    await writeReceipt(lake, format.table, unit.stem, receipt);
    return receipt;
  } catch (error) {
    if (error instanceof NeedsContext) return null;
    if (error instanceof OutOfBytes || (!start && error instanceof UserError)) return null;
    throw error;
  }
}

export const parseInThread = threadTask(import.meta.url, 'parseUnit', parseUnit);
