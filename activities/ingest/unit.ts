import { UserError } from '../io/errors.js';
import { codecs, withFile } from '../io/file.js';
import { firstJoint, readRecords, type Edges, type Joint } from '../io/records.js';
import type { Lake } from '../lake/lake.js';
import { readReceipt, writeReceipt } from '../lake/receipts.js';
import { stage, type StagedUnit } from '../lake/staging.js';
import type { Columns, MergedTable } from '../lake/table.js';
import type { ThreadContext } from '../stage.js';
import { rangeOf, type FileSource, type Layout, type PlannedFile } from './source.js';

export interface FileReceipt extends StagedUnit {
  edges: Edges;
}

export interface ReadJob<L extends Layout = Layout> {
  file: PlannedFile<L>;
  index: number;
  /** The true start, where the stitch has found a guess wrong. */
  joint?: Joint;
}

/** A reread has its own name, so that a late attempt at the guess cannot overwrite it. */
const stemOf = (file: PlannedFile, index: number, reread: boolean): string =>
  `${file.id}/${index}${reread ? '-reread' : ''}`;

export const findReceipt = (
  lake: Lake,
  table: MergedTable,
  file: PlannedFile,
  index: number,
): FileReceipt | undefined =>
  readReceipt(lake, table, stemOf(file, index, true)) ?? readReceipt(lake, table, stemOf(file, index, false));

/** Stages one unit and writes its receipt. Gives null where a guessed start led nowhere: the stitch then rereads. */
export async function readUnit<L extends Layout, C extends Columns>(
  source: FileSource<never, L, C>,
  { lake, checkCancelled }: ThreadContext,
  { file, index, joint }: ReadJob<L>,
): Promise<FileReceipt | null> {
  const start = joint ?? (index === 0 ? firstJoint(file.layout.headerBytes) : undefined);
  const unit = { input: file.id, index, stem: stemOf(file, index, joint !== undefined) };
  const reader = source.reader(file.layout);
  try {
    const found = await stage(lake, source.table, { ...unit, collection: file.layout.collection }, (sink) =>
      withFile(file, (bytesOnDisk) => {
        const where = { file: bytesOnDisk, codec: codecs[file.codec], range: rangeOf(file, index) };
        const edges = readRecords(where, reader, start, (bytes, bounds, base) => {
          checkCancelled();
          const rowAt = reader.parse(bytes, bounds);
          for (let i = 0; i + 1 < bounds.length; i++) {
            const text = (): string => bytes.toString('utf8', bounds[i], bounds[i + 1]);
            sink.take(base + bounds[i]!, () => rowAt(i), text);
          }
        });
        return { edges };
      }),
    );
    const receipt = { ...unit, ...found };
    await writeReceipt(lake, source.table, unit.stem, receipt);
    return receipt;
  } catch (error) {
    if (start || !(error instanceof UserError)) throw error;
    return null;
  }
}
