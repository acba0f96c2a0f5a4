import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, rename } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { errorCode } from '../io/errors.js';
import type { FileStamp } from '../io/file.js';
import type { Sql } from './duckdb.js';
import { namesIn, readJson, remove, writeJson, writeParquet } from './files.js';
import type { Lake } from './lake.js';
import { sealOf } from './seal.js';
import { scan } from './sql.js';
import type { Columns, Row, Table } from './table.js';

/** What an analysis read, how, and what it found. Written last, so it also marks the analysis complete. */
export interface Manifest<Result = unknown> {
  analysis: string;
  version: number;
  threadmill: string;
  options: unknown;
  /** The table files that it read, relative to the lake. */
  inputs: FileStamp[];
  /** The folders of Parquet files beside the manifest. */
  tables: string[];
  /** Its folder under `_analyses`, and the seals of each table's files, in order. */
  id: string;
  seals: Record<string, string[]>;
  result: Result;
}

/** Small row groups let a later phase skip the rows that belong to other units. */
export const PART_ROW_GROUP = 2048;

/** Names differ between analyses, so that a reader who listed the old files never opens a new one in their place. */
export function installedName(id: string, index: number): string {
  const prefix = id
    .split('/')
    .slice(-2)
    .map((part) => part.slice(0, 6))
    .join('');
  return `${prefix}-${String(index).padStart(5, '0')}.parquet`;
}

/**
 * The files of one analysis of one state of the lake: `<scope>/<state of the inputs>/<options>`. Result tables stay.
 * Parts, which carry rows from one phase to the next, go once it is complete. Each unit writes files of its own.
 */
export class AnalysisFolder {
  private readonly root: string;

  constructor(
    private readonly lake: Lake,
    readonly id: string,
  ) {
    this.root = lake.path('_analyses', id);
  }

  static ofManifest(lake: Lake, pathInLake: string): AnalysisFolder {
    return new AnalysisFolder(lake, relative('_analyses', dirname(pathInLake)));
  }

  get manifestPath(): string {
    return join(this.root, 'manifest.json');
  }

  manifest<Result>(): Manifest<Result> | undefined {
    return readJson(this.manifestPath);
  }

  /** SQL for a result table. */
  table(name: string): string {
    return scan(this.filesIn(name));
  }

  /** SQL for a part: one unit's file of it, or all. */
  part(name: string, index?: number): string {
    return scan(index === undefined ? this.filesIn(`parts/${name}`) : [this.fileOf(`parts/${name}`, index)]);
  }

  /** Stores a query's rows as a result table, or as one unit's file of it. Returns how many. */
  saveTable(sql: Sql, name: string, query: string, index = 0): Promise<number> {
    return writeParquet(this.lake, sql, query, this.fileOf(name, index));
  }

  savePart(sql: Sql, name: string, query: string, index: number | string): Promise<number> {
    const options = { compression: 'snappy', rowGroupRows: PART_ROW_GROUP } as const;
    return writeParquet(this.lake, sql, query, this.fileOf(`parts/${name}`, index), options);
  }

  /** Gathers the rows that `fill` adds, and gives `save` a query for them on a connection of their own. */
  collect<C extends Columns>(
    columns: C,
    fill: (add: (row: Row<C>) => void) => void | Promise<void>,
    save: (sql: Sql, query: string) => Promise<number>,
  ): Promise<number> {
    return this.lake.sql(async (sql) => {
      const { RowBuffer } = await import('./rows.js');
      const rows = await RowBuffer.create(sql, 'collected', columns);
      await fill((row) => rows.add(row));
      return save(sql, rows.query());
    });
  }

  /** A small value that outlives a crash: what a unit did, or what all units share. */
  note<T>(name: string): T | undefined {
    return readJson(join(this.root, 'parts', `${name}.json`));
  }

  saveNote(name: string, value: unknown): Promise<void> {
    return writeJson(join(this.root, 'parts', `${name}.json`), value);
  }

  async complete<Result>(manifest: Omit<Manifest<Result>, 'tables' | 'id' | 'seals'>): Promise<void> {
    const tables = namesIn(this.root).filter((name) => name !== 'parts' && !name.includes('.'));
    const seals: Manifest['seals'] = {};
    for (const name of tables)
      for (const file of this.filesIn(name)) (seals[name] ??= []).push((await sealOf(file))!);
    await writeJson(this.manifestPath, { ...manifest, tables, id: this.id, seals });
    await remove(join(this.root, 'parts'));
    // Answers for earlier states of the same rows can never be reused.
    const [state, scope] = [dirname(this.root), dirname(dirname(this.root))];
    for (const name of namesIn(scope)) if (join(scope, name) !== state) await remove(join(scope, name));
  }

  /** Makes a result table the whole content of one folder of a derived table, with the manifest to mark it complete. */
  async install(name: string, table: Table, folder: string): Promise<void> {
    const target = this.lake.path(table.name, folder);
    const [draft, old] = [0, 1].map(() => this.lake.path('_work', `draft-${randomUUID()}`)) as [
      string,
      string,
    ];
    await Promise.all([mkdir(draft, { recursive: true }), mkdir(dirname(target), { recursive: true })]);
    for (const [i, file] of this.filesIn(name).entries())
      await link(file, join(draft, installedName(this.id, i)));
    await link(this.manifestPath, join(draft, '_manifest.json'));
    if (namesIn(draft).join() !== namesIn(target).join()) {
      await rename(target, old).catch((error: unknown) =>
        errorCode(error) === 'ENOENT' ? undefined : Promise.reject(error as Error),
      );
      await rename(draft, target);
    }
    await Promise.all([remove(draft), remove(old)]);
  }

  isComplete(): boolean {
    return existsSync(this.manifestPath);
  }

  private fileOf(folder: string, index: number | string): string {
    return join(this.root, folder, `${String(index).padStart(5, '0')}.parquet`);
  }

  filesIn(folder: string): string[] {
    return namesIn(join(this.root, folder)).map((name) => join(this.root, folder, name));
  }
}
