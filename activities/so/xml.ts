import type { RecordReader } from '../ingest/source.js';
import { BadRecord } from '../io/errors.js';
import { MORE } from '../io/records.js';
import { isSpecial, isTag, LT, nextMarkup, readTag, xmlText } from '../io/xml.js';
import type { Columns, Row } from '../lake/table.js';
import type { RowMaker } from './row.js';

const ROW = Buffer.from('<row');
/** What may stand between rows. */
const FRAME = /^(?:<\/row\s*>|<(\/?)(?:posts|users)\b[^>]*?(\/?)>)?$/i;
const SPECIAL = /<\?[^>]*>|<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<![^>]*>/gs;

/** The text less its comments, declarations, CDATA sections and outer white space. */
const bare = (bytes: Buffer, start: number, end: number): string =>
  bytes.toString('utf8', start, end).replace(SPECIAL, '').trim();

/** Reads a dump's `<row>` elements. A record runs from one `<` to the next, which no attribute may hold. */
export class DumpReader<C extends Columns> implements RecordReader<C> {
  private isClosed = false;

  constructor(
    private readonly maker: RowMaker<C>,
    private readonly check?: (row: Row<C>) => void,
  ) {}

  guess(bytes: Buffer, atEnd: boolean): number {
    const found = bytes.indexOf(LT);
    return found >= 0 ? found : atEnd ? bytes.length : MORE;
  }

  next(bytes: Buffer, start: number, atEnd: boolean): number {
    let next = nextMarkup(bytes, start);
    // A comment stays with the record before it, so that the last record shows whether the root was closed.
    while (next >= 0 && isSpecial(bytes, next)) next = nextMarkup(bytes, next);
    if (atEnd) return next < 0 ? bytes.length : next;
    return next < 0 || next + 3 > bytes.length ? MORE : next;
  }

  parse(bytes: Buffer, bounds: number[]): (i: number) => Row<C> | undefined {
    return (i) => {
      const [start, end] = [bounds[i]!, bounds[i + 1]!];
      this.isClosed = false;
      return isTag(bytes, start, ROW) ? this.row(bytes, start, end) : this.frame(bare(bytes, start, end));
    };
  }

  end(): void {
    if (!this.isClosed) throw new BadRecord('the file is cut: it ends without closing its root element');
  }

  private row(bytes: Buffer, start: number, end: number): Row<C> {
    const row: Row<C> = {};
    const tagEnd = readTag(bytes, start, end, (name, from, to) => {
      const column = this.maker.columnNamed(name);
      if (!column) return;
      if (row[column] !== undefined)
        throw new BadRecord(`the row has ${column} twice, as where two run together`);
      this.maker.set(row, column, xmlText(bytes, from, to, true));
    });
    let rest = tagEnd;
    while (rest < end && bytes[rest]! <= 0x20) rest++;
    if (rest < end && bare(bytes, rest, end))
      throw new BadRecord('text follows the row, as where the next one has lost its start');
    if (typeof row.id !== 'number') throw new BadRecord('the row has no id');
    this.check?.(row);
    return row;
  }

  private frame(text: string): undefined {
    const match = FRAME.exec(text);
    if (!match) throw new BadRecord('it is not a row');
    const [, closes, isEmpty] = match;
    this.isClosed = Boolean(closes || isEmpty);
  }
}
