import { relative } from 'node:path';
import prettyBytes from 'pretty-bytes';
import { digest } from '../io/digest.js';
import { InputChanged } from '../io/errors.js';
import { assertUnchanged, stampOf, type FileStamp } from '../io/file.js';
import { VERSION } from '../io/package.js';
import { sum } from '../io/sum.js';
import { AnalysisFolder } from '../lake/analyses.js';
import type { Lake } from '../lake/lake.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { scan } from '../lake/sql.js';
import { filesOf, type Table } from '../lake/table.js';
import { pageOf, reusedOf, type Stage, type Tally, type Unit } from '../stage.js';
import type { Analysis, Scope } from './analysis.js';

const UNIT_BYTES = 16 << 20;

export interface AnalysisResult {
  /** The stored manifest's path in the lake. The result tables lie beside it. */
  manifest: string;
  units: { total: number; reused: number };
}

/** One phase of an analysis. The loop plans again after each, until the last. */
interface AnalysisPlan<Options> extends Scope<Options> {
  folderId: string;
  inputs: FileStamp[];
  groups: FileStamp[][];
  phase: number;
  /** Each phase's number of units. Empty where the answer is already stored. */
  units: number[];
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

const inputsOf = (lake: Lake, { table, also = [], collection }: Scope<unknown>): FileStamp[] =>
  [table, ...also]
    .flatMap((each) => stampsOf(lake, each, collection))
    .map((file) => ({ ...file, path: relative(lake.root, file.path) }));

const sizeOf = (files: FileStamp[]): number => sum(files.map((file) => file.size));

const rowsOf = (files: FileStamp[]): string => scan(files.map((file) => file.path));

function groupsOf(files: FileStamp[]): FileStamp[][] {
  const groups: FileStamp[][] = [];
  for (const file of files) {
    const last = groups.at(-1);
    if (last && sizeOf(last) + file.size <= UNIT_BYTES) last.push(file);
    else groups.push([file]);
  }
  return groups;
}

/** What a finished unit amounts to, or undefined for one still to do. */
function doneBefore(folder: AnalysisFolder, phase: number, index: number): Partial<Tally> | undefined {
  const tally = folder.isComplete() ? { size: 1 } : folder.note<Partial<Tally>>(`${phase}-${index}`);
  return tally && { ...tally, units: 1, reused: 1 };
}

export function analysisStage<Input, Options, Shared, Result>(
  analysis: Analysis<Input, Options, Shared, Result>,
): AnalysisStage<Input, Result> {
  const { name, version, phases } = analysis;

  function load(lake: Lake, id: string): AnalysisPlan<Options> & { folder: AnalysisFolder; shared: Shared } {
    const plan = loadPlan<AnalysisPlan<Options>>(lake, id);
    const folder = new AnalysisFolder(lake, plan.folderId);
    const prepared = folder.note<{ shared: Shared }>('prepared');
    if (!prepared && !folder.isComplete()) throw new InputChanged(lake.path(plan.table.name));
    return { ...plan, folder, shared: prepared?.shared as Shared };
  }

  function assertCurrent(lake: Lake, plan: AnalysisPlan<Options>): void {
    if (digest(inputsOf(lake, plan)) !== digest(plan.inputs))
      throw new InputChanged(lake.path(plan.table.name));
  }

  function outline(lake: Lake, input: Input): AnalysisPlan<Options> {
    const scope = analysis.scope(lake, input);
    const { table, collection, options } = scope;
    const inputs = inputsOf(lake, scope);
    const folderId = [
      name,
      // Answers over other sets of tables are no earlier states of this one, and must not be pruned as such.
      digest(table.name, collection, ...(scope.also ?? []).map((other) => other.name)),
      digest(inputs),
      digest(VERSION, version, options),
    ].join('/');
    return {
      ...scope,
      folderId,
      inputs,
      groups: groupsOf(stampsOf(lake, table, collection)),
      phase: 0,
      units: [],
    };
  }

  return {
    preview(lake, input) {
      const { folderId, groups, table } = outline(lake, input);
      const folder = new AnalysisFolder(lake, folderId);
      const bytes = sizeOf(groups.flat());
      const units = { total: groups.length, done: groups.filter((_, i) => doneBefore(folder, 0, i)).length };
      if (folder.isComplete())
        return Promise.resolve({ units, work: ['The stored answer is current, and is reused'] });
      const work = [
        `Reads ${table.name} (${prettyBytes(bytes)}) for ${phases.map((phase) => phase.name).join(', then ')}`,
      ];
      // Parts are lightly compressed, and at worst hold all of the table's text.
      return Promise.resolve({ units, work, tableBytes: Math.round(bytes / 10), peakBytes: 3 * bytes });
    },

    async plan({ lake, signal }, input) {
      const plan = outline(lake, input);
      const { options } = plan;
      const files = plan.groups.flat();
      const folder = new AnalysisFolder(lake, plan.folderId);
      if (folder.isComplete()) return { id: await savePlan(lake, plan), size: 0 };

      const prepared = folder.note<{ shared: Shared }>('prepared') ?? {
        shared: await lake.sql(
          (sql) => analysis.prepare({ sql, folder, rows: rowsOf(files), options, bytes: sizeOf(files) }),
          signal,
        ),
      };
      await folder.saveNote('prepared', prepared);
      plan.units = phases.map((phase) => phase.units?.(prepared.shared) ?? plan.groups.length);
      const isDone = (phase: number): boolean =>
        Array.from({ length: plan.units[phase]! }).every((_, i) => doneBefore(folder, phase, i));
      while (plan.phase < phases.length - 1 && isDone(plan.phase)) plan.phase++;
      return {
        id: await savePlan(lake, plan),
        size: plan.units[plan.phase]!,
        step:
          phases.length > 1
            ? `${phases[plan.phase]!.name} (step ${plan.phase + 1} of ${phases.length})`
            : undefined,
        isPrelude: plan.phase < phases.length - 1,
      };
    },

    list({ lake }, id, from) {
      const { folder, phase, units } = load(lake, id);
      const total = units[phase] ?? 0;
      const look = (index: number): string | Partial<Tally> =>
        doneBefore(folder, phase, index) ?? `${phases[phase]!.name} ${index + 1} of ${total}`;
      return pageOf(from, total, (to) =>
        Promise.resolve(Array.from({ length: to - from }, (_, i) => look(from + i))),
      );
    },

    async run({ lake, inThread }, id, { index }) {
      const { folder, phase } = load(lake, id);
      return {
        tally: doneBefore(folder, phase, index) ?? ((await inThread({ plan: id, index })) as Partial<Tally>),
      };
    },

    async work({ lake, checkCancelled }, { plan, index }) {
      const { folder, phase, groups, options, shared } = load(lake, plan);
      const current = phases[phase]!;
      const files = current.units ? groups.flat() : groups[index]!;
      const job = { lake, folder, rows: rowsOf(files), options, shared, index, checkCancelled };
      const rows = await lake
        .sql((sql) => current.run({ ...job, sql }))
        .finally(() => files.forEach(assertUnchanged));
      const tally = { units: 1, size: 1, rows, bytes: current.units ? 0 : sizeOf(files) };
      await folder.saveNote(`${phase}-${index}`, tally);
      return tally;
    },

    async finish({ lake, signal }, id, tally) {
      const plan = load(lake, id);
      const { folder, options, shared, inputs } = plan;
      assertCurrent(lake, plan);
      if (!folder.isComplete()) {
        const job = { lake, folder, rows: rowsOf(plan.groups.flat()), options, shared };
        const answer = await lake
          .sql((sql) => analysis.answer({ ...job, sql }), signal)
          .finally(() => assertCurrent(lake, plan));
        const result = { ...answer, units: sum(plan.units) };
        await folder.complete({ analysis: name, version, threadmill: VERSION, options, inputs, result });
      }
      await analysis.install?.(folder, options);
      const { result } = folder.manifest<Result & { units: number }>()!;
      return {
        ...result,
        manifest: relative(lake.root, folder.manifestPath),
        units: reusedOf(result.units, tally),
      };
    },
  };
}
