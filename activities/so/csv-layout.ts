import type { Inspected } from '../ingest/source.js';
import { bomBytes } from '../io/bytes.js';
import { CsvSplitter, parseCsv } from '../io/csv.js';
import { quoted, UserError, WrongFormat } from '../io/errors.js';
import { MORE } from '../io/records.js';
import { needsNoOrder, orderOf, type DateOrder } from './dates.js';
import { columnNamed, type PostColumn } from './row.js';
import { postsTable } from './table.js';

const DELIMITERS = [',', '\t', ';', '|'];
const HEADER_WITHIN_BYTES = 1 << 16;
const DATES_WITHIN_BYTES = 64 << 20;

/** Columns that users, comments and other tables of SEDE have too, so that they do not make a file one of posts. */
const COMMON: unknown[] = ['id', 'creation_date', 'deletion_date', 'content_license', null];
/** Columns that give away another table, unless a join has put them after the post's. */
const FOREIGN = /^(post_?id|last_?access_?date|source_?tag_?name|class_?id)$/i;
/** Beside these, a score alone is a comment's. */
const OF_COMMENTS = /^(post_?id|user_?id|reputation)$/i;

export interface CsvLayout {
  headerBytes: number;
  delimiter: string;
  /** For each field, its column, or null if it is not kept. */
  columns: (PostColumn | null)[];
  /** A space follows each delimiter, and is no part of the field. */
  isSpaced?: true;
  dateOrder?: DateOrder;
}

function columnsOf(names: string[]): CsvLayout['columns'] | undefined {
  // A join repeats names, and the first is the post's.
  const columns = names
    .map(columnNamed)
    .map((column, i, all) => (column && all.indexOf(column) === i ? column : null));
  const own = columns.filter((column) => !COMMON.includes(column));
  if (!columns.includes('id') || own.length === 0) return undefined;
  if (names.slice(0, columns.indexOf(own[0]!)).some((name) => FOREIGN.test(name.trim()))) return undefined;
  if (own.every((column) => column === 'score') && names.some((name) => OF_COMMENTS.test(name.trim())))
    return undefined;
  return columns.slice(0, names.findLastIndex((name) => name.trim() !== '') + 1);
}

/** Finds the header, which titles and empty rows may precede. */
async function findHeader({ name, head }: Inspected, advice: string): Promise<CsvLayout> {
  const bytes = await head(HEADER_WITHIN_BYTES);
  const bom = bomBytes(bytes);
  for (const line of bytes.toString('latin1', bom).matchAll(/[^\r\n]+[\r\n]*/g)) {
    const bounds = [bom + line.index, bom + line.index + line[0].length];
    for (const delimiter of DELIMITERS.filter((candidate) => line[0].includes(candidate))) {
      const names = parseCsv(bytes, bounds, delimiter)[0] ?? [];
      const columns = columnsOf(names);
      if (!columns) continue;
      const isSpaced = names.slice(1).every((each) => each.startsWith(' ')) || undefined;
      return { headerBytes: bounds[1]!, delimiter, columns, isSpaced };
    }
  }
  throw new WrongFormat(name, 'it has no header with Id and other columns of posts', advice);
}

const isDate = (column?: PostColumn | null): boolean => !!column && postsTable.columns[column] === 'time';

function* datesIn(
  bytes: Buffer,
  atEnd: boolean,
  { headerBytes, delimiter, columns }: CsvLayout,
): Generator<string> {
  const splitter = new CsvSplitter({ delimiter, columns: columns.length });
  for (let start = headerBytes; start < bytes.length;) {
    const end = splitter.next(bytes, start, atEnd);
    if (end === MORE) return;
    const fields = parseCsv(bytes, [start, end], delimiter)[0] ?? [];
    yield* fields.filter((_, i) => isDate(columns[i]));
    start = end;
  }
}

/** Reads on until a date shows whether the day or the month comes first. Most files need no order at all. */
async function settleDateOrder({ name, head }: Inspected, layout: CsvLayout): Promise<DateOrder | undefined> {
  if (!layout.columns.some(isDate)) return undefined;
  for (let length = 1 << 18; ; length *= 4) {
    const bytes = await head(length);
    let ambiguous: string | undefined;
    let plain = false;
    for (const date of datesIn(bytes, bytes.length < length, layout)) {
      const order = orderOf(date.trim());
      if (order === 'ambiguous') ambiguous ??= date;
      else if (order) return order;
      plain ||= needsNoOrder(date.trim());
    }
    const isLast = bytes.length < length || length >= DATES_WITHIN_BYTES;
    if (!ambiguous && (plain || isLast)) return undefined;
    if (ambiguous && isLast) {
      throw new UserError(
        `Cannot read ${name}: no date in it shows whether ${quoted(ambiguous)} has the day or the month first.\n` +
          'Add --date-order day-first or --date-order month-first.',
      );
    }
  }
}

export async function csvLayoutOf(
  file: Inspected,
  dateOrder: DateOrder | undefined,
  advice: string,
): Promise<CsvLayout> {
  const layout = await findHeader(file, advice);
  try {
    // What a file proves about itself outranks the flag, so that one run can load files of both kinds.
    return { ...layout, dateOrder: (await settleDateOrder(file, layout)) ?? dateOrder };
  } catch (error) {
    if (dateOrder && error instanceof UserError) return { ...layout, dateOrder };
    throw error;
  }
}
