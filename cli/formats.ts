import { stringify } from 'csv-stringify/sync';
import type { Streamed } from '../activities/lake/duckdb.js';
import type { Json } from '../activities/lake/values.js';
import { number, plural, say, table } from './terminal.js';

const TABLE_ROWS = 1000;

/** Text that a spreadsheet would run. A number too large for JSON is text here, and is harmless. */
const FORMULA = /^(?!-\d+(\.\d+)?$)[=+\-@\t\r]/;

export async function* asCsv({ columns, batches }: Streamed, raw = false): AsyncGenerator<string> {
  let guarded = 0;
  const cell = (value: Json): string | null => {
    if (typeof value !== 'string') return value === null ? null : JSON.stringify(value);
    if (raw || !FORMULA.test(value)) return value;
    guarded++;
    return `'${value}`;
  };
  const lines = (rows: Json[][]): string =>
    stringify(
      rows.map((row) => row.map(cell)),
      { quoted_match: /\r/, quoted_empty: columns.length === 1 || undefined },
    );
  yield lines([columns]);
  for await (const rows of batches) yield lines(rows);
  if (guarded > 0)
    say(
      `Put ' before ${plural(guarded, 'cell')} that a spreadsheet would run as a formula. --raw leaves them as they are.`,
    );
}

export async function* asJson({ columns, batches }: Streamed): AsyncGenerator<string> {
  let before = '[\n';
  for await (const rows of batches) {
    yield (
      before +
      rows
        .map((row) => JSON.stringify(Object.fromEntries(columns.map((name, i) => [name, row[i]]))))
        .join(',\n')
    );
    before = ',\n';
  }
  yield before === ',\n' ? '\n]\n' : '[]\n';
}

export async function* asTable({ columns, batches }: Streamed): AsyncGenerator<string> {
  const rows: Json[][] = [];
  for await (const batch of batches) if (rows.push(...batch) > TABLE_ROWS) break;
  yield `${table(columns, rows.slice(0, TABLE_ROWS))}\n`;
  if (rows.length > TABLE_ROWS)
    say(`These are the first ${number(TABLE_ROWS)} rows. --format csv or json gives them all.`);
}
