export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** DuckDB reads every path as a glob. */
export const escapeGlob = (path: string): string => path.replace(/[[*?]/g, '[$&]');

export const fileList = (paths: string[]): string =>
  `[${paths.map((path) => literal(escapeGlob(path))).join(', ')}]`;

/** Without the option, a folder named `id=5` above the lake would overwrite the column `id`. */
export const scanGlobs = (globs: string, ...options: string[]): string =>
  `read_parquet(${[globs, 'hive_partitioning = false', ...options].join(', ')})`;

export const scan = (paths: string[]): string => scanGlobs(fileList(paths));

export const textList = (texts: string[]): string => `[${texts.map(literal).join(', ')}]::VARCHAR[]`;

export const isAmong = (column: string, texts: string[]): string =>
  `${column} IN (SELECT unnest(${textList(texts)}))`;

export const identifiers = (names: readonly string[]): string => names.map(identifier).join(', ');
