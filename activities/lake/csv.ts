import type { Streamed } from './duckdb.js';
import type { Json } from './values.js';

/** Text that a spreadsheet would run. A number too large for a double arrives as text, and is harmless. */
const FORMULA = /^(?!-\d+(\.\d+)?$)[=+\-@\t\r]/;
const NEEDS_QUOTES = /[",\r\n]|^$/;

/** Rows as CSV in which text stays text when a spreadsheet opens it. Null is an empty field, and empty text is `""`. */
export class CsvWriter {
  /** The cells so far that got a `'` in front. */
  guarded = 0;

  constructor(private readonly options: { raw?: boolean; lineEnd?: string } = {}) {}

  async *write({ columns, batches }: Streamed): AsyncGenerator<string> {
    const { lineEnd = '\n' } = this.options;
    // A lone empty field would be an empty line, which readers skip.
    const line = (row: Json[]): string => (row.map((value) => this.cell(value)).join(',') || '""') + lineEnd;
    yield line(columns);
    for await (const rows of batches) yield rows.map(line).join('');
  }

  private cell(value: Json): string {
    if (value === null) return '';
    if (typeof value === 'number') return String(value);
    let text = typeof value === 'string' ? value : JSON.stringify(value);
    if (!this.options.raw && FORMULA.test(text)) {
      this.guarded++;
      text = `'${text}`;
    }
    return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
}
