import type { Streamed } from '../../lib/lake/db/duckdb.js';
import type { Json } from '../../lib/lake/db/values.js';
import { CsvWriter } from '../../lib/lake/export/csv.js';
import { jsonLines } from '../../lib/lake/export/rows.js';
import { number, plural, say, table } from './terminal.js';

const TABLE_ROWS = 1000;

export const guardNote = (cells: number): string[] =>
  cells === 0
    ? []
    : [
        `Put ' before ${plural(cells, 'cell')} that a spreadsheet would run as a formula. --raw leaves them as they are.`,
      ];

export async function* asCsv(rows: Streamed, raw = false): AsyncGenerator<string> {
  const csv = new CsvWriter({ raw });
  yield* csv.write(rows);
  guardNote(csv.guarded).forEach(say);
}

export async function* asJson(rows: Streamed): AsyncGenerator<string> {
  let before = '[\n';
  for await (const lines of jsonLines(rows)) {
    yield before + lines.join(',\n');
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
