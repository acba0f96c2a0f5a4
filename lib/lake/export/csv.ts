import type { Streamed } from '../db/duckdb.js';
import type { Json } from '../db/values.js';

/**
 * Text that a spreadsheet would run. A number too large for a double arrives as text, and is harmless. Text such as
 * `'=1` counts too, since it could otherwise not be told from a guarded `=1`.
 */
const FORMULA = /^'*(?!-\d+(\.\d+)?$)[=+\-@\t\r]/;
const NEEDS_QUOTES = /[",\r\n]|^$/;

const looksGuarded = (value: Json): boolean =>
  typeof value === 'string' && value.startsWith("'") && FORMULA.test(value);

/** A cell's text as it was before `CsvWriter` guarded it. `isRaw` says whether the row's first cell is quoted. */
export const unguarded = (text: string, isRaw: () => boolean): string =>
  looksGuarded(text) && !isRaw() ? text.slice(1) : text;

/** Rows as CSV in which text stays text when a spreadsheet opens it. Null is an empty field, and empty text is `""`. */
export class CsvWriter {
  /** The cells so far that got a `'` in front. */
  guarded = 0;

  constructor(private readonly options: { raw?: boolean; lineEnd?: string } = {}) {}

  async *write({ columns, batches }: Streamed): AsyncGenerator<string> {
    const { raw = false, lineEnd = '\n' } = this.options;
    const line = (row: Json[]): string => {
      // Quotes around a raw row's site change nothing for other readers, and tell soEtl that a leading ' is text.
      const isMarked = raw && columns[0] === 'site' && row.some(looksGuarded);
      // A lone empty field would be an empty line, which readers skip.
      return (row.map((value, i) => this.cell(value, isMarked && i === 0)).join(',') || '""') + lineEnd;
    };
    yield line(columns);
    for await (const rows of batches) yield rows.map(line).join('');
  }

  private cell(value: Json, mustQuote: boolean): string {
    if (value === null) return '';
    if (typeof value === 'number') return String(value);
    let text = typeof value === 'string' ? value : JSON.stringify(value);
    if (!this.options.raw && FORMULA.test(text)) {
      this.guarded++;
      text = `'${text}`;
    }
    return mustQuote || NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
}
