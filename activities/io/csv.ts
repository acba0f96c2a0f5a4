import { CsvError, parse } from 'csv-parse/sync';
import { find } from './bytes.js';
import { MORE, type Splitter } from './records.js';

const QUOTE = 0x22;
const LF = 0x0a;
const CR = 0x0d;

/** A closing quote is missing, or is followed by more text. */
const BROKEN = -2;

/** From this length on, a quoted field is cheaper to cut out than to have csv-parse walk. */
const LONG_FIELD = 64;

export interface CsvShape {
  delimiter: string;
  columns: number;
}

/** The bytes between a field's quotes. */
interface Quoted {
  field: number;
  start: number;
  end: number;
}

const isLineEnd = (byte: number | undefined): boolean => byte === LF || byte === CR;

/** The start of the next line that is not empty. */
function nextLine(bytes: Buffer, from: number, atEnd: boolean): number {
  let at = from;
  while (at < bytes.length && !isLineEnd(bytes[at])) at++;
  while (isLineEnd(bytes[at])) at++;
  return at < bytes.length || atEnd ? at : MORE;
}

/**
 * Finds where CSV records begin and end, and leaves their fields to csv-parse. With the edges known, a file splits
 * into units and a damaged record costs only itself.
 */
export class CsvSplitter implements Splitter {
  private readonly delimiter: number;
  /** The number of fields in the record last scanned. */
  private fields = 0;

  constructor(private readonly shape: CsvShape) {
    this.delimiter = shape.delimiter.charCodeAt(0);
  }

  guess(bytes: Buffer, atEnd: boolean): number {
    return this.firstWhole(bytes, 0, atEnd);
  }

  next(bytes: Buffer, start: number, atEnd: boolean): number {
    const end = this.scan(bytes, start, atEnd);
    return end === BROKEN ? this.firstWhole(bytes, nextLine(bytes, start, atEnd), atEnd) : end;
  }

  /**
   * What `parseCsv` gives. csv-parse takes 20 ns a byte, and posts are mostly long quoted fields, whose ends the scan
   * has found anyway. So it gets those fields empty, and their text is put back afterwards.
   */
  protected fieldsOf(bytes: Buffer, bounds: number[]): (string[] | undefined)[] {
    const lean = Buffer.allocUnsafe(Math.max(0, bounds.at(-1)! - bounds[0]!));
    const leanBounds = [0];
    const cutOut: Quoted[][] = [];
    let length = 0;
    for (let i = 0; i + 1 < bounds.length; i++) {
      const long: Quoted[] = [];
      let from = bounds[i]!;
      cutOut.push(this.scan(bytes, from, true, long) === bounds[i + 1] ? long : []);
      for (const { start, end } of cutOut[i]!) {
        length += bytes.copy(lean, length, from, start);
        from = end;
      }
      leanBounds.push((length += bytes.copy(lean, length, from, bounds[i + 1])));
    }
    const records = parseCsv(lean, leanBounds, this.shape.delimiter);
    records.forEach((fields, i) => {
      for (const { field, start, end } of fields ? cutOut[i]! : [])
        fields![field] = bytes.toString('utf8', start, end).replaceAll('""', '"');
    });
    return records;
  }

  /** The first line from `from` on that starts a record with a field for every column. */
  private firstWhole(bytes: Buffer, from: number, atEnd: boolean): number {
    for (let start = from; start !== MORE; start = nextLine(bytes, start, atEnd)) {
      const end = this.scan(bytes, start, atEnd);
      if (end === MORE) break;
      if (start === bytes.length || (end !== BROKEN && this.fields >= this.shape.columns)) return start;
    }
    return MORE;
  }

  private scan(bytes: Buffer, start: number, atEnd: boolean, long?: Quoted[]): number {
    const { delimiter } = this;
    const { length } = bytes;
    this.fields = 1;
    for (let at = start; ; at++, this.fields++) {
      if (bytes[at] === QUOTE) {
        const opened = at + 1;
        do {
          at = find(bytes, QUOTE, at + 1) + 1;
          if (at === 0) return atEnd ? BROKEN : MORE;
        } while (bytes[at] === QUOTE);
        if (at < length && bytes[at] !== delimiter && !isLineEnd(bytes[at])) return BROKEN;
        if (at - opened > LONG_FIELD) long?.push({ field: this.fields - 1, start: opened, end: at - 1 });
      } else {
        while (at < length && bytes[at] !== delimiter && !isLineEnd(bytes[at])) at++;
      }
      if (bytes[at] !== delimiter) return nextLine(bytes, at, atEnd);
    }
  }
}

/** The fields of each record between `bounds`, or undefined for one whose quotes are broken. */
export function parseCsv(bytes: Buffer, bounds: number[], delimiter: string): (string[] | undefined)[] {
  const count = bounds.length - 1;
  if (count === 0) return [];
  const records = tryParse(bytes.subarray(bounds[0], bounds[count]), delimiter);
  if (records?.length === count) return records;
  if (count === 1) return [records?.length === 0 ? [] : undefined];
  return bounds.slice(1).flatMap((end, i) => parseCsv(bytes, [bounds[i]!, end], delimiter));
}

function tryParse(bytes: Buffer, delimiter: string): string[][] | undefined {
  try {
    return parse(bytes, {
      delimiter,
      record_delimiter: ['\n', '\r'],
      relax_column_count: true,
      skip_empty_lines: true,
    });
  } catch (error) {
    if (error instanceof CsvError) return undefined;
    throw error;
  }
}
