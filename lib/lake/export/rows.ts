import type { Sql, Streamed } from '../db/duckdb.js';
import type { Json } from '../db/values.js';

/** Other columns for a table's rows. */
export interface Layout {
  /** An SQL select list. */
  columns: string;
  lineEnd?: string;
  /** Changes to the text of columns, by name. */
  convert?: Record<string, (text: string) => string>;
}

/** Streams `rows`, which is SQL, in a layout. */
export async function streamIn(sql: Sql, rows: string, layout?: Layout): Promise<Streamed> {
  const { columns, batches } = await sql.stream(`SELECT ${layout?.columns ?? '*'} FROM ${rows}`);
  const changes = Object.entries(layout?.convert ?? {}).map(([name, change]) => ({
    at: columns.indexOf(name),
    change,
  }));
  async function* converted(): AsyncGenerator<Json[][]> {
    for await (const batch of batches) {
      for (const row of batch)
        for (const { at, change } of changes) if (typeof row[at] === 'string') row[at] = change(row[at]);
      yield batch;
    }
  }
  return { columns, batches: converted() };
}

export async function* jsonLines({ columns, batches }: Streamed): AsyncGenerator<string[]> {
  for await (const rows of batches) {
    yield rows.map((row) => JSON.stringify(Object.fromEntries(columns.map((name, i) => [name, row[i]]))));
  }
}
