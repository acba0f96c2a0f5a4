import type { AnalysisFolder } from '../../lib/lake/answers/analyses.js';
import type { Sql } from '../../lib/lake/db/duckdb.js';
import type { Lake } from '../../lib/lake/lake.js';
import type { Table } from '../../lib/lake/table.js';

/** What an analysis reads, and all options that shape its answer. */
export interface Scope<Options> {
  table: Table;
  /** The site or wiki, or '' for a table that has none. */
  collection: string;
  /** Other tables of the same collection that the answer depends on. */
  also?: Table[];
  /** A table of the collection's rows that the analysis leaves out. */
  exclusions?: Table;
  options: Options;
}

export interface AnalysisContext<Options, Shared> {
  /** The lake as the run's snapshot has it. Only the scope's tables are sure to stay as they are. */
  lake: Lake;
  sql: Sql;
  folder: AnalysisFolder;
  /** SQL for the collection's rows. In a phase that goes by partitions, those of the unit's partitions. */
  rows: string;
  options: Options;
  shared: Shared;
}

/** Units that run in parallel, in threads, once all earlier phases are done. */
export interface Phase<Options, Shared> {
  /** Shown as progress, such as `counting terms`. */
  title: string;
  /** How many units. Without it, there is one for each partition or group of small ones. */
  units?(shared: Shared): number;
  /** Saves one unit's parts and tables, and returns how many rows it handled. It may run twice. */
  run(context: AnalysisContext<Options, Shared> & { index: number; checkCancelled(): void }): Promise<number>;
}

/** An analysis of one collection: phases of units, then a query over what they saved. */
export interface Analysis<Input, Options, Shared, Result, PhaseName extends string = string> {
  name: string;
  /** Raise it when the same rows would give another answer, so that stored answers are not reused. */
  version: number;
  scope(lake: Lake, input: Input): Scope<Options>;
  /** Finds, as plain JSON, what every unit must know about the whole. `bytes` is the collection's size on disk. */
  prepare(context: {
    lake: Lake;
    sql: Sql;
    folder: AnalysisFolder;
    rows: string;
    options: Options;
    bytes: number;
  }): Promise<Shared>;
  /** In order, by the name of the activity that runs each. */
  phases: Record<PhaseName, Phase<Options, Shared>>;
  /** The result passes through Temporal, so it must stay small. Rows go into result tables. */
  answer(context: AnalysisContext<Options, Shared>): Promise<Result>;
  /** Warnings about the inputs. They are not stored, so that a reused answer gets the present ones. */
  warnings?(lake: Lake, options: Options): string[];
  /** The result tables that go into the lake's derived tables, also when a stored answer is reused. */
  installs?(options: Options): { name: string; table: Table; folder: string }[];
}
