import { BadRecord, quoted } from '../io/errors.js';
import type { Row } from '../lake/table.js';
import { parseDate, type DateOrder } from './dates.js';
import { postsTable, type PostColumns } from './table.js';

export type PostColumn = keyof PostColumns;

const simplified = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');

const BY_NAME = new Map(
  Object.keys(postsTable.columns).map((column) => [simplified(column), column as PostColumn]),
);

/** `OwnerUserId`, `owner_user_id` and `Owner User ID` are one column. */
export const columnNamed = (name: string): PostColumn | undefined => BY_NAME.get(simplified(name));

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
  type: PostColumns[PostColumn],
  raw: string,
  order: DateOrder | undefined,
): string | number | null {
  if (type === 'text') return raw;
  if (type === 'words') return parseTags(raw) || null;
  const text = raw.trim();
  if (text === '' || NULL_WORDS.test(text)) return null;
  return type === 'time' ? parseDate(text, order) : parseInteger(text);
}

/** Makes a post of its fields, `columns` saying which is which. */
export function toPost(
  columns: (PostColumn | null)[],
  fields: string[],
  order: DateOrder | undefined,
): Row<PostColumns> {
  const post: Record<string, string | number | null> = {};
  for (const [i, column] of columns.entries()) {
    try {
      if (column && fields[i]) post[column] = parseValue(postsTable.columns[column], fields[i], order);
    } catch (error) {
      throw error instanceof BadRecord ? new BadRecord(`${column}: ${error.message}`) : error;
    }
  }
  if (typeof post.id !== 'number' || post.id < 0) throw new BadRecord('the post has no id');
  return post;
}
