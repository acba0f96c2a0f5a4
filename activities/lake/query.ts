import { errorMessage, UserError } from '../io/errors.js';
import type { Streamed } from './duckdb.js';
import type { Lake } from './lake.js';
import { escapeGlob, identifier, literal, scanGlobs } from './sql.js';
import { allColumns, filesOf, SQL_TYPES, type Table } from './table.js';

export interface Catalog {
  tables: Table[];
  /** Further views, as SQL over the tables' views. */
  views: Record<string, string>;
}

export const viewName = (table: Table): string => table.name.replace('/', '_');

/** SQL for a table's rows. One with no files yet is empty, not an error. */
function rowsOf(lake: Lake, table: Table): string {
  if (filesOf(lake, table).length > 0)
    return `FROM ${scanGlobs(literal(`${escapeGlob(lake.path(table.name))}/**/*.parquet`))}`;
  const columns = Object.entries(allColumns(table)).map(
    ([name, type]) => `NULL::${SQL_TYPES[type]} AS ${identifier(name)}`,
  );
  return `SELECT ${columns.join(', ')} LIMIT 0`;
}

/** Runs a user's SQL with a view for each table, and hands the rows to `consume` as they come. */
export function query<T>(
  lake: Lake,
  catalog: Catalog,
  text: string,
  consume: (result: Streamed) => Promise<T>,
): Promise<T> {
  const views = [
    ...catalog.tables.map((table) => [viewName(table), rowsOf(lake, table)]),
    ...Object.entries(catalog.views),
  ];
  return lake.sql(async (sql) => {
    try {
      await sql.run(views.map(([name, rows]) => `CREATE OR REPLACE VIEW ${name} AS ${rows}`).join(';'));
      return await consume(await sql.stream(text));
    } catch (error) {
      if (!/^([\w ]+ Error|Failed to extract statements|Error in native callback)/.test(errorMessage(error)))
        throw error;
      const message = errorMessage(error).replace('Failed to extract statements: ', '').trim();
      throw new UserError(
        `${message}\nThe views are ${views.map(([name]) => name).join(', ')}. DESCRIBE one to see its columns.`,
      );
    }
  });
}
