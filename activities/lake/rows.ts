import type { DuckDBAppender } from '@duckdb/node-api';
import type { Sql } from './duckdb.js';
import { identifier } from './sql.js';
import type { Columns, Row } from './table.js';

/** How each type is held while rows are added, and turned into its stored form. Doubles spare a BigInt a value. */
const HELD: Record<Columns[string], [type: string, stored: (column: string) => string]> = {
  integer: ['DOUBLE', (column) => `${column}::BIGINT`],
  real: ['DOUBLE', (column) => column],
  boolean: ['BOOLEAN', (column) => column],
  text: ['VARCHAR', (column) => column],
  time: ['DOUBLE', (column) => `epoch_ms(${column}::BIGINT)`],
  words: ['VARCHAR', (column) => `if(${column} = '', [], string_split(${column}, ' '))`],
  bytes: ['BLOB', (column) => column],
  day: ['DOUBLE', (column) => `epoch_ms(${column}::BIGINT)::DATE`],
  integers: ['VARCHAR', (column) => `if(${column} = '', [], string_split(${column}, ' '))::BIGINT[]`],
};

/** Rows on their way from JavaScript to SQL. DuckDB holds them, and spills them past its memory limit. */
export class RowBuffer<C extends Columns> {
  count = 0;
  private readonly names: string[];

  private constructor(
    private readonly name: string,
    private readonly columns: C,
    private readonly appender: DuckDBAppender,
  ) {
    this.names = Object.keys(columns);
  }

  static async create<C extends Columns>(sql: Sql, name: string, columns: C): Promise<RowBuffer<C>> {
    const held = Object.entries(columns).map(([column, type]) => `${identifier(column)} ${HELD[type][0]}`);
    await sql.run(`CREATE TEMP TABLE ${name} (${held.join(', ')})`);
    const appender = await sql.connection.createAppender(name);
    // Left to the garbage collector, an abandoned appender would hold its rows for an unknown time.
    sql.onClose(() => {
      appender.clear();
      appender.closeSync();
    });
    return new RowBuffer(name, columns, appender);
  }

  add(row: Row<C>): void {
    const { appender } = this;
    for (const name of this.names) {
      const value: unknown = row[name];
      if (typeof value === 'string') appender.appendVarchar(value);
      else if (typeof value === 'number') appender.appendDouble(value);
      else if (typeof value === 'boolean') appender.appendBoolean(value);
      else if (value instanceof Uint8Array) appender.appendBlob(value);
      else appender.appendNull();
    }
    appender.endRow();
    // The appender would otherwise gather 200,000 rows of any width in memory.
    if (++this.count % 8192 === 0) appender.flushSync();
  }

  /** A query for the rows added so far, in their stored types. */
  query(): string {
    this.appender.flushSync();
    const stored = Object.entries(this.columns).map(
      ([name, type]) => `${HELD[type][1](identifier(name))} AS ${identifier(name)}`,
    );
    return `SELECT ${stored.join(', ')} FROM ${this.name}`;
  }
}
