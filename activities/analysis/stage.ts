import { basename, relative } from 'node:path';
import { digest } from '../io/digest.js';
import { InputChanged } from '../io/errors.js';
import { assertUnchanged, stampOf, type FileStamp } from '../io/file.js';
import { AnalysisFolder } from '../lake/analyses.js';
import type { Sql } from '../lake/duckdb.js';
import { writeParquet } from '../lake/files.js';
import type { Lake } from '../lake/lake.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { RowBuffer } from '../lake/rows.js';
import { scan } from '../lake/sql.js';
import { filesOf, type Columns, type Row, type Table } from '../lake/table.js';
import { pageOf, type Stage, type Tally, type Unit } from '../stage.js';

const UNIT_BYTES = 16 << 20;

/** An analysis of one collection: units that each read some partitions, then a query over what they found. */
export interface Analysis<Input, Options, Shared, C extends Columns, Result> {
  name: string;
  /** Raise it when the same rows would give another answer, so that stored answers are not reused. */
  version: number;
  /** Settles what to read, and all options that shape the answer. */
  scope(lake: Lake, input: Input): { table: Table; collection: string; options: Options };
  /** Finds what every unit needs to know about the whole. `rows` is SQL for the collection's rows. */
  prepare(sql: Sql, rows: string, options: Options): Promise<Shared>;
  partColumns: C;
  /** One unit: reads `rows` and adds its findings. */
  part(job: {
    sql: Sql;
    rows: string;
    options: Options;
    shared: Shared;
    add(row: Row<C>): void;
    checkCancelled(): void;
  }): Promise<void>;
  /** Makes the answer. `keep` stores a query's rows as a result table, and returns SQL that reads them. */
  answer(job: {
    sql: Sql;
    rows: string;
    parts: string;
    options: Options;
    shared: Shared;
    keep(name: string, query: string): Promise<string>;
  }): Promise<Result>;
  /** Puts result tables into the lake's own tables. Also runs when a stored answer is reused. */
  install?(lake: Lake, sql: Sql, folder: AnalysisFolder, options: Options): Promise<unknown>;
}

export interface AnalysisResult {
  /** The stored manifest's path in the lake. The result tables lie beside it. */
  manifest: string;
  units: { total: number; reused: number };
}

interface AnalysisPlan<Options, Shared> {
  folder: string;
  table: Table;
  collection: string;
  options: Options;
  /** Absent where the answer is already stored. */
  shared?: Shared;
  units: FileStamp[][];
}

export type AnalysisStage<Input, Result> = Stage<
  Input,
  Result & AnalysisResult,
  Unit,
  null,
  { plan: string; index: number }
>;

const stampsOf = (lake: Lake, table: Table, collection: string): FileStamp[] =>
  filesOf(lake, table, collection).flatMap((path) => stampOf(path) ?? []);

const sizeOf = (files: FileStamp[]): number => files.reduce((sum, file) => sum + file.size, 0);

const rowsOf = (files: FileStamp[]): string => scan(files.map((file) => file.path));

const inputsOf = (lake: Lake, files: FileStamp[]): FileStamp[] =>
  files.map((file) => ({ ...file, path: relative(lake.root, file.path) }));

const tallyOf = (files: FileStamp[], reused: boolean): Partial<Tally> => ({
  units: 1,
  reused: Number(reused),
  size: sizeOf(files),
  bytes: sizeOf(files),
});

function groupIntoUnits(files: FileStamp[]): FileStamp[][] {
  const units: FileStamp[][] = [];
  for (const file of files) {
    const last = units.at(-1);
    if (last && sizeOf(last) + file.size <= UNIT_BYTES) last.push(file);
    else units.push([file]);
  }
  return units;
}

export function analysisStage<Input, Options, Shared, C extends Columns, Result>(
  analysis: Analysis<Input, Options, Shared, C, Result>,
): AnalysisStage<Input, Result> {
  const { name, version } = analysis;

  function load(
    lake: Lake,
    id: string,
  ): Omit<AnalysisPlan<Options, Shared>, 'folder'> & { folder: AnalysisFolder } {
    const plan = loadPlan<AnalysisPlan<Options, Shared>>(lake, id);
    const folder = new AnalysisFolder(lake, plan.folder);
    if (plan.shared === undefined && !folder.manifest()) throw new InputChanged(folder.manifestPath);
    return { ...plan, folder };
  }

  return {
    async plan({ lake, signal }, input) {
      const { table, collection, options } = analysis.scope(lake, input);
      const files = stampsOf(lake, table, collection);
      const folder = `${name}/${digest(version, options, inputsOf(lake, files))}`;
      const shared = new AnalysisFolder(lake, folder).manifest()
        ? undefined
        : await lake.sql((sql) => analysis.prepare(sql, rowsOf(files), options), signal);
      const plan: AnalysisPlan<Options, Shared> = {
        folder,
        table,
        collection,
        options,
        shared,
        units: groupIntoUnits(files),
      };
      return { id: await savePlan(lake, plan), size: sizeOf(files) };
    },

    list({ lake }, id, from) {
      const { folder, units } = load(lake, id);
      const look = (files: FileStamp[], i: number): string | Partial<Tally> =>
        folder.isUnitDone(from + i) ? tallyOf(files, true) : `from ${basename(files[0]!.path)}`;
      return pageOf(from, units.length, (to) => Promise.resolve(units.slice(from, to).map(look)));
    },

    async run({ lake, inThread }, id, { index }) {
      const { folder, units } = load(lake, id);
      const reused = folder.isUnitDone(index);
      const rows = reused ? 0 : ((await inThread({ plan: id, index })) as number);
      return { tally: { ...tallyOf(units[index]!, reused), rows } };
    },

    work({ lake, checkCancelled }, { plan, index }) {
      const { folder, units, options, shared } = load(lake, plan);
      return lake.sql(async (output) => {
        const found = await RowBuffer.create(output, 'part', analysis.partColumns);
        const job = { rows: rowsOf(units[index]!), options, shared: shared!, checkCancelled };
        await lake
          .sql((sql) => analysis.part({ ...job, sql, add: (row) => found.add(row) }))
          .finally(() => units[index]!.forEach(assertUnchanged));
        await writeParquet(lake, output, found.query(), folder.partPath(index), { compression: 'lz4' });
        return found.count;
      });
    },

    publish: () => Promise.resolve(null),

    finish({ lake, signal }, id, { reused }) {
      const { folder, table, collection, units, options, shared } = load(lake, id);
      const files = units.flat();
      const assertCurrent = (): void => {
        if (digest(stampsOf(lake, table, collection)) !== digest(files))
          throw new InputChanged(lake.path(table.name));
      };
      return lake.sql(async (sql) => {
        assertCurrent();
        if (!folder.manifest()) {
          const keep = async (tableName: string, query: string): Promise<string> => {
            await writeParquet(lake, sql, query, folder.tablePath(tableName));
            return scan([folder.tablePath(tableName)]);
          };
          const parts = scan(units.map((_, index) => folder.partPath(index)));
          const result = await analysis.answer({
            sql,
            rows: rowsOf(files),
            parts,
            options,
            shared: shared!,
            keep,
          });
          assertCurrent();
          await folder.complete({ analysis: name, version, options, inputs: inputsOf(lake, files), result });
        }
        await analysis.install?.(lake, sql, folder, options);
        const { result } = folder.manifest<Result>()!;
        return {
          ...result,
          manifest: relative(lake.root, folder.manifestPath),
          units: { total: units.length, reused },
        };
      }, signal);
    },
  };
}
