import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { errorCode } from '../io/errors.js';
import type { Sql } from './duckdb.js';
import type { Lake } from './lake.js';
import { literal } from './sql.js';

export function readJson<T>(path: string): T | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8')) as T;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export async function writeJson(path: string, value: unknown): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomic(path, `${JSON.stringify(value)}\n`);
}

export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder).sort() : []);

export const remove = (path: string): Promise<void> =>
  rm(path, { recursive: true, force: true, maxRetries: 5 });

/** Makes a finished draft durable, then gives it its name in one step. */
export async function commit(draft: string, path: string): Promise<void> {
  const file = await open(draft, 'r+');
  await file.sync().finally(() => file.close());
  await mkdir(dirname(path), { recursive: true });
  await rename(draft, path);
}

export interface ParquetOptions {
  /** Staged files live for seconds, so they get the cheaper codec. */
  compression?: 'zstd' | 'lz4';
  rowGroupRows?: number;
  /** Stored in the footer under the key `threadmill`. */
  footer?: unknown;
  /** Where to write the draft. It must exist. */
  draftFolder?: string;
}

/** Writes a query's rows to a Parquet file that appears whole or not at all. */
export async function writeParquet(
  lake: Lake,
  sql: Sql,
  query: string,
  path: string,
  { compression = 'zstd', rowGroupRows = 122_880, footer, draftFolder }: ParquetOptions = {},
): Promise<void> {
  if (!draftFolder) await mkdir(lake.path('_work'), { recursive: true });
  const draft = join(draftFolder ?? lake.path('_work'), `draft-${randomUUID()}`);
  const options = ['FORMAT parquet', `COMPRESSION ${compression}`, `ROW_GROUP_SIZE ${rowGroupRows}`];
  if (footer) options.push(`KV_METADATA {threadmill: ${literal(JSON.stringify(footer))}}`);
  try {
    await sql.run(`COPY (${query}) TO ${literal(draft)} (${options.join(', ')})`);
    await commit(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Removes the drafts and spill folders of killed processes. Call it only while no other worker uses the lake. */
export async function sweepDrafts(lake: Lake): Promise<void> {
  const leftovers = namesIn(lake.path('_work')).filter((name) => /^(draft-|attempts$)/.test(name));
  await Promise.all(leftovers.map((name) => remove(lake.path('_work', name))));
}
