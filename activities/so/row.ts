import { BadRecord, quoted } from '../io/errors.js';
import type { Columns, Row } from '../lake/table.js';
import { parseDate, type DateOrder } from './dates.js';
import { postsTable, type PostColumns } from './table.js';

export type PostColumn = keyof PostColumns;

const simplified = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');

/** Spreadsheets group thousands, and pandas writes `5.0` in a column that has gaps. */
const DRESSED_INTEGER =
  /^([-+]?\d{1,15}|[-+]?[1-9]\d{0,2}(?:[, '\u00a0\u202f]\d{3}){1,4}|[-+]?[1-9]\d{0,2}(?:\.\d{3}){1,4})(?:[.,]00?)?$/;

const NULL_WORDS = /^(null|nan?|n\/a|none|\\n)$/i;

/** R writes 100000 as `1e+05`, which is exact. A spreadsheet's `1.12E+07` has lost digits, unless it shows them all. */
function isExactPower(text: string): boolean {
  const [, decimals = '', e, power] = /^-?\d(?:\.(\d+))?(e)\+?(\d\d?)$/i.exec(text) ?? [];
  return (e === 'e' || decimals.length >= Number(power)) && Number.isSafeInteger(Number(text));
}

function parseInteger(text: string): number {
  const digits = DRESSED_INTEGER.exec(text.replace('\u2212', '-'))?.[1];
  if (digits === undefined && isExactPower(text)) return Number(text);
  if (digits === undefined) throw new BadRecord(`${quoted(text)} is not a whole number`);
  return Number(digits.replace(/[^-\d]/g, ''));
}

/** Tags come as `<a><b>`, `|a|b|` or `a|b`. None holds a space. */
const parseTags = (text: string): string => text.replace(/[<>|\s]+/g, ' ').trim();

function parseValue(
  type: Columns[string],
  raw: string,
  order: DateOrder | undefined,
): string | number | null {
  if (type === 'text') return raw;
  if (type === 'words') return parseTags(raw) || null;
  const text = raw.trim();
  if (text === '' || NULL_WORDS.test(text)) return null;
  return type === 'time' ? parseDate(text, order) : parseInteger(text);
}

/** Names remembered with their columns. A damaged file could hold any number. */
const NAMES_KEPT = 1000;

/** Makes rows of a table from text fields, as both CSV and XML give them. */
export class RowMaker<C extends Columns> {
  private readonly byName = new Map<string, keyof C & string>();
  private readonly seen = new Map<string, (keyof C & string) | undefined>();

  constructor(private readonly columns: C) {
    for (const column of Object.keys(columns)) this.byName.set(simplified(column), column);
  }

  /** `OwnerUserId`, `owner_user_id` and `Owner User ID` are one column. */
  columnNamed(name: string): (keyof C & string) | undefined {
    if (this.seen.has(name)) return this.seen.get(name);
    const column = this.byName.get(simplified(name));
    if (this.seen.size < NAMES_KEPT && name.length < 40) this.seen.set(name, column);
    return column;
  }

  set(row: Row<C>, column: keyof C & string, text: string, order?: DateOrder): void {
    try {
      if (text) (row as Record<string, unknown>)[column] = parseValue(this.columns[column]!, text, order);
    } catch (error) {
      throw error instanceof BadRecord ? new BadRecord(`${column}: ${error.message}`) : error;
    }
  }
}

export const postMaker = new RowMaker(postsTable.columns);

export const columnNamed = (name: string): PostColumn | undefined => postMaker.columnNamed(name);

/** Makes a post of its fields, `columns` saying which is which. */
export function toPost(
  columns: (PostColumn | null)[],
  fields: string[],
  order: DateOrder | undefined,
): Row<PostColumns> {
  const post: Row<PostColumns> = {};
  for (const [i, column] of columns.entries())
    if (column) postMaker.set(post, column, fields[i] ?? '', order);
  if (typeof post.id !== 'number' || post.id < 0) throw new BadRecord('the post has no id');
  return post;
}
