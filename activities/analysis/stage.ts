import { dirname, relative } from 'node:path';
import prettyBytes from 'pretty-bytes';
import { AnalysisFolder } from '../../lib/lake/answers/analyses.js';
import { assertSound, contentsOf, filesIn, type SealedFile } from '../../lib/lake/answers/contents.js';
import { Snapshot, type SnapshotRef } from '../../lib/lake/answers/snapshots.js';
import { scan } from '../../lib/lake/db/sql.js';
import type { Lake } from '../../lib/lake/lake.js';
import { loadPlan, savePlan } from '../../lib/lake/runs/plans.js';
import { sum } from '../../lib/util/basics.js';
import { InputChanged } from '../../lib/util/errors.js';
import { VERSION } from '../../lib/util/package.js';
import { pageOf, reusedOf, type Stage, type StepContext, type Tally, type Unit } from '../stage.js';
import type { Analysis, Scope } from './analysis.js';
import { answerId, tablesOf } from './identity.js';

const UNIT_BYTES = 16 << 20;

export interface AnalysisResult {
  /** The stored manifest's path in the lake. The result tables lie beside it. */
  manifest: string;
  units: { total: number; reused: number };
  notes: string[];
  /** False where the tables changed during the run. The answer is that of the rows as they were at its start. */
  isCurrent: boolean;
}

/** One phase of an analysis. The loop plans again after each, until the last. */
interface AnalysisPlan<Options> extends Scope<Options> {
  folderId: string;
  snapshot: SnapshotRef;
  inputs: SealedFile[];
  groups: SealedFile[][];
  warnings: string[];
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

const sizeOf = (files: SealedFile[]): number => sum(files.map((file) => file.size));

const rowsOf = (view: Lake, files: SealedFile[]): string => scan(files.map((file) => view.path(file.path)));

function groupsOf(files: SealedFile[]): SealedFile[][] {
  const groups: SealedFile[][] = [];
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

  /** Takes the snapshot that every phase of this run reads. */
  async function begin({ lake, runId }: StepContext<never>, input: Input): Promise<AnalysisPlan<Options>> {
    const scope = analysis.scope(lake, input);
    const { snapshot, files: inputs } = await Snapshot.take(lake, runId, tablesOf(scope), scope.collection);
    const groups = groupsOf(filesIn(inputs, scope.table));
    if (groups.length === 0) throw new InputChanged(lake.path(scope.table.name));
    const folderId = answerId(analysis, scope, inputs);
    await snapshot.hold([folderId]);
    await new AnalysisFolder(lake, folderId).pruneUnfinishedStates();
    const warnings = analysis.warnings?.(lake, scope.options) ?? [];
    return { ...scope, folderId, snapshot: snapshot.ref, inputs, groups, warnings, phase: 0, units: [] };
  }

  return {
    async preview(lake, input) {
      const scope = analysis.scope(lake, input);
      const { table } = scope;
      const inputs = await contentsOf(lake, tablesOf(scope), scope.collection);
      const groups = groupsOf(filesIn(inputs, table));
      const folder = new AnalysisFolder(lake, answerId(analysis, scope, inputs));
      const bytes = sizeOf(groups.flat());
      const units = { total: groups.length, done: groups.filter((_, i) => doneBefore(folder, 0, i)).length };
      if (folder.isComplete()) return { units, work: ['The stored answer is current, and is reused'] };
      const work = [
        `Reads ${table.name} (${prettyBytes(bytes)}) for ${phases.map((phase) => phase.name).join(', then ')}`,
      ];
      // Parts are lightly compressed, and at worst hold all of the table's text.
      return { units, work, tableBytes: Math.round(bytes / 10), peakBytes: 3 * bytes };
    },

    async plan(context, input, prelude) {
      const { lake, signal } = context;
      const plan = prelude
        ? { ...loadPlan<AnalysisPlan<Options>>(lake, prelude), phase: 0, units: [] }
        : await begin(context, input);
      const { options } = plan;
      const files = plan.groups.flat();
      const folder = new AnalysisFolder(lake, plan.folderId);
      if (folder.isComplete()) return { id: await savePlan(lake, plan), size: 0 };

      const prepared = folder.note<{ shared: Shared }>('prepared') ?? {
        shared: await new Snapshot(lake, plan.snapshot).read(async (view) => {
          await assertSound(view, plan.inputs);
          const job = { lake: view, folder, rows: rowsOf(view, files), options, bytes: sizeOf(files) };
          return lake.sql((sql) => analysis.prepare({ ...job, sql }), signal);
        }),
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
      const { folder, snapshot, phase, groups, options, shared } = load(lake, plan);
      const current = phases[phase]!;
      const files = current.units ? groups.flat() : groups[index]!;
      const rows = await new Snapshot(lake, snapshot).read((view) => {
        const job = { lake: view, folder, rows: rowsOf(view, files), options, shared, index, checkCancelled };
        return lake.sql((sql) => current.run({ ...job, sql }));
      });
      const tally = { units: 1, size: 1, rows, bytes: current.units ? 0 : sizeOf(files) };
      await folder.saveNote(`${phase}-${index}`, tally);
      return tally;
    },

    async finish({ lake, signal }, id, tally) {
      const plan = load(lake, id);
      const { folder, table, collection, options, shared, inputs } = plan;
      const snapshot = new Snapshot(lake, plan.snapshot);
      if (!folder.isComplete()) {
        const files = plan.groups.flat();
        const answer = await snapshot.read((view) => {
          const job = { lake: view, folder, rows: rowsOf(view, files), options, shared };
          return lake.sql((sql) => analysis.answer({ ...job, sql }), signal);
        });
        const result = { ...answer, units: sum(plan.units) };
        await folder.complete({ analysis: name, version, threadmill: VERSION, options, inputs, result });
      }
      const { result } = folder.manifest<Result & { units: number; notes?: string[] }>()!;

      const presentId = answerId(analysis, plan, await contentsOf(lake, tablesOf(plan), collection));
      const isCurrent = presentId === folder.id;
      await snapshot.replace(`${name} of ${table.name}/${collection}`, isCurrent, async (fence) => {
        for (const each of analysis.installs?.(options) ?? [])
          await folder.install(fence, each.name, each.table, each.folder);
        await folder.pruneOtherStates((state) => state === dirname(presentId));
      });
      await snapshot.release();
      return {
        ...result,
        notes: [...(result.notes ?? []), ...plan.warnings],
        manifest: relative(lake.root, folder.manifestPath),
        units: reusedOf(result.units, tally),
        isCurrent,
      };
    },
  };
}
