import { digest } from '../io/digest.js';
import { WrongFormat } from '../io/errors.js';
import { codecOf, codecs, hashOfEnds, headOf, withFile, type CodecName } from '../io/file.js';
import type { FoundFile } from '../io/inputs.js';
import type { Columns } from '../lake/table.js';
import type { FileSource, Layout, PlannedFile, Skipped } from './source.js';

const UNITS_WANTED = 32;

/** Depends on the file alone, never on cores or timing, so that any machine finds the same units. */
function unitBytesFor(size: number, codec: CodecName, largest: number): number {
  const [least, most] = codec === 'plain' ? [1 << 20, largest] : [1 << 17, 8 << 20];
  return Math.min(most, Math.max(least, Math.ceil(size / UNITS_WANTED)));
}

/** Settles how a file will be read, from its two ends alone. */
export function inspectFile<Input, L extends Layout>(
  source: FileSource<Input, L, Columns>,
  { named, ...stamp }: FoundFile,
  input: Input,
): Promise<PlannedFile<L> | Skipped> {
  return withFile(stamp, (file) => {
    try {
      const codec = codecOf(file);
      codecs[codec].check(file);
      const head = (length: number): Buffer => headOf(file, codec, length);
      if (file.size === 0 || (file.size < 1024 && head(1).length === 0)) {
        throw new WrongFormat(file.path, 'it is empty', 'Download or export it again.');
      }
      const layout = source.inspect({ path: file.path, head }, input);
      const unitBytes = unitBytesFor(file.size, codec, source.unitBytes);
      const id = digest(
        source.table.name,
        source.version,
        file.size,
        stamp.modifiedMs,
        hashOfEnds(file),
        unitBytes,
        layout,
      );
      return { ...stamp, id, codec, layout, unitBytes };
    } catch (error) {
      if (named || !(error instanceof WrongFormat)) throw error;
      return { path: file.path, reason: error.reason };
    }
  });
}
