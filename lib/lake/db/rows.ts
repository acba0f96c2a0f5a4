import type { DuckDBAppender, DuckDBDataChunk, DuckDBType } from '@duckdb/node-api';
import type { Vector } from '@duckdb/node-bindings';
import { SQL_TYPES, type Columns, type Row } from '../table.js';
import type { Sql } from './duckdb.js';
import { api, bindings as duckdb } from './engine.js';
import { identifier } from './sql.js';

const { BLOB, BOOLEAN, DOUBLE, VARCHAR } = api;
const CHUNK_ROWS = duckdb.vector_size();

const asList = (column: string): string => `if(${column} = '', [], string_split(${column}, ' '))`;

/** How each type is held while rows are added, and what turns that into its stored form. Doubles spare a BigInt a value. */
const HELD: Record<Columns[string], [type: DuckDBType, convert?: (column: string) => string]> = {
  integer: [DOUBLE],
  real: [DOUBLE],
  boolean: [BOOLEAN],
  text: [VARCHAR],
  bytes: [BLOB],
  time: [DOUBLE, (column) => `epoch_ms(${column}::BIGINT)`],
  day: [DOUBLE, (column) => `epoch_ms(${column}::BIGINT)`],
  words: [VARCHAR, asList],
  integers: [VARCHAR, asList],
};

/** One column of the chunk in hand. Numbers and nulls reach DuckDB in one call a chunk, not one a value. */
class Column {
  private readonly present = new Uint8Array(CHUNK_ROWS / 8);
  private readonly numbers?: Float64Array<ArrayBuffer> | Uint8Array<ArrayBuffer>;
  /** False while it has held only nulls. */
  isUsed = false;

  constructor(
    readonly name: string,
    readonly type: Columns[string],
    private readonly vector: Vector,
  ) {
    const [held] = HELD[type];
    if (held === DOUBLE) this.numbers = new Float64Array(CHUNK_ROWS);
    if (held === BOOLEAN) this.numbers = new Uint8Array(CHUNK_ROWS);
  }

  set(row: number, value: unknown): void {
    this.isUsed = true;
    this.present[row >> 3]! |= 1 << (row & 7);
    if (this.numbers) this.numbers[row] = +(value as number);
    else if (typeof value === 'string') duckdb.vector_assign_string_element(this.vector, row, value);
    else duckdb.vector_assign_string_element_len(this.vector, row, value as Uint8Array);
  }

  flush(): void {
    const { vector, numbers, present } = this;
    if (numbers) duckdb.copy_data_to_vector(vector, 0, numbers.buffer, 0, numbers.byteLength);
    duckdb.vector_ensure_validity_writable(vector);
    duckdb.copy_data_to_vector_validity(vector, 0, present.buffer, 0, present.byteLength);
    present.fill(0);
  }
}

/** Rows on their way from JavaScript to SQL. DuckDB holds them, and spills them past its memory limit. */
export class RowBuffer<C extends Columns> {
  count = 0;
  private inChunk = 0;
  private readonly chunk: DuckDBDataChunk;
  private readonly columns: Column[];
  private readonly byName: Map<string, Column>;

  private constructor(
    private readonly name: string,
    columns: C,
    private readonly appender: DuckDBAppender,
  ) {
    this.chunk = api.DuckDBDataChunk.create(Object.values(columns).map((type) => HELD[type][0]));
    this.columns = Object.entries(columns).map(
      ([column, type], i) => new Column(column, type, duckdb.data_chunk_get_vector(this.chunk.chunk, i)),
    );
    this.byName = new Map(this.columns.map((column) => [column.name, column]));
  }

  static async create<C extends Columns>(sql: Sql, name: string, columns: C): Promise<RowBuffer<C>> {
    const held = Object.entries(columns).map(
      ([column, type]) => `${identifier(column)} ${HELD[type][0].toString()}`,
    );
    await sql.run(`CREATE TEMP TABLE ${name} (${held.join(', ')})`);
    const buffer = new RowBuffer(name, columns, await sql.connection.createAppender(name));
    // Left to the garbage collector, these would hold their rows for an unknown time.
    sql.onClose(() => {
      buffer.chunk.reset();
      buffer.appender.clear();
      buffer.appender.closeSync();
    });
    return buffer;
  }

  add(row: Row<C>): void {
    // Walking the row's own names is several times quicker than looking up each column's in it.
    for (const name in row) {
      const value: unknown = row[name];
      if (value !== undefined && value !== null) this.byName.get(name)?.set(this.inChunk, value);
    }
    this.count++;
    if (++this.inChunk === CHUNK_ROWS) this.flush();
  }

  /** A query for the rows added so far, in their stored types. */
  query(): string {
    this.flush();
    this.appender.flushSync();
    const stored = this.columns.map(({ name, type, isUsed }) => {
      const [, convert = (column: string): string => column] = HELD[type];
      return `(${isUsed ? convert(identifier(name)) : 'NULL'})::${SQL_TYPES[type]} AS ${identifier(name)}`;
    });
    return `SELECT ${stored.join(', ')} FROM ${this.name}`;
  }

  private flush(): void {
    if (this.inChunk === 0) return;
    this.chunk.rowCount = this.inChunk;
    for (const column of this.columns) column.flush();
    this.appender.appendDataChunk(this.chunk);
    this.chunk.reset();
    this.inChunk = 0;
    // The appender would otherwise gather 200,000 rows of any width in memory.
    if (this.count % (4 * CHUNK_ROWS) === 0) this.appender.flushSync();
  }
}
