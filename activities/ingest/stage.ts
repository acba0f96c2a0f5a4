import type { Lake } from '../../lib/lake/lake.js';
import { loadPlan, savePlan } from '../../lib/lake/runs/plans.js';
import { registerInputs } from '../../lib/lake/write/receipts.js';
import { sum } from '../../lib/util/basics.js';
import { InputChanged } from '../../lib/util/errors.js';
import type { FoundFile } from '../../lib/util/find-files.js';
import {
  addTo,
  pageOf,
  reusedOf,
  type Counts,
  type Plan,
  type Stage,
  type StepContext,
  type Tally,
} from '../stage.js';
import { inBatches, labelOf, type Batch } from './batches.js';
import { finishLoad, type LoadSummary } from './finish.js';
import { isStream, workOf, type PlannedUnit } from './input.js';
import { inspectFile } from './inspect.js';
import {
  activitiesOf,
  isCurrent,
  planChange,
  planLoad,
  sizingUnits,
  totalActivities,
  type Change,
  type FilePlan,
  type Inspect,
} from './plan.js';
import { previewFiles } from './preview.js';
import { Receipts, type FileReceipt } from './receipts.js';
import { Rounds } from './rounds.js';
import { formatOf, isSizing, tablesOf } from './sizing.js';
import type { FileSource } from './source.js';
import { tallyOf, UNSTITCHED, type Stitched } from './stitch.js';
import { readStream } from './stream.js';
import { readUnit, type ReadJob } from './unit.js';
import { withDownloads } from './urls.js';

/** Below this, publishing before the end would only rewrite partitions more often. */
const ROUND_BYTES = 48 << 20;
/** Enough for a whole partition of posts. */
const WAITING_ROUNDS = 10;

export interface IngestResult extends LoadSummary, Counts {}

interface Cursor {
  /** All before this is published. */
  stitched: Stitched;
  /** Stitching starts over until a round is published, so it is tried ever more rarely. */
  tryAt: number;
}

type Job<Input> = { inspect: FoundFile; input: Input } | ReadJob;

export type FileStage<Input, Extra = unknown> = Stage<
  Input,
  IngestResult & Extra,
  Batch,
  Cursor,
  Job<Input>
> &
  Pick<FileSource<Input>, 'formats' | 'refresh'> & {
    /** What a change to the lake's own inputs would read. It writes nothing. */
    outlineChange(lake: Lake, change: Change): Promise<FilePlan>;
    /** Makes an outline the plan for the other steps. */
    adopt(lake: Lake, plan: FilePlan): Promise<Plan>;
  };

async function runUnit(
  context: StepContext<ReadJob>,
  receipts: Receipts,
  unit: PlannedUnit,
): Promise<Partial<Tally>> {
  const size = workOf(unit);
  // An earlier attempt may have finished and died before it could report.
  const [done] = await receipts.ofActivities([unit]);
  if (done) return tallyOf(done, size, true);
  if (isStream(unit.file)) return { ...(await readStream(context, receipts, unit.file)), size };
  const receipt = (await context.inThread(unit)) as FileReceipt | null;
  return { ...tallyOf(receipt ? [receipt] : [], size, false), units: 1 };
}

/** The stage that loads a source's files into its tables. */
export function fileStage<Input extends { input: string[] }, Extra>(
  source: FileSource<Input, Extra>,
  roundBytes = ROUND_BYTES,
): FileStage<Input, Extra> {
  const inspectHere =
    (lake: Lake): Inspect<Input> =>
    (file, input) =>
      inspectFile(lake, source, file, input);

  async function adopt(lake: Lake, plan: FilePlan): Promise<Plan> {
    for (const table of tablesOf(source))
      await registerInputs(
        lake,
        table,
        plan.files.filter((file) => formatOf(source, file).table === table),
      );
    const isPrelude = plan.files.some(isSizing);
    return {
      id: await savePlan(lake, plan),
      size: sum(activitiesOf(plan).map(workOf)),
      isPrelude,
      step: isPrelude ? 'sizing the archive' : undefined,
    };
  }

  const stage: Stage<Input, IngestResult & Extra, Batch, Cursor, Job<Input>> = {
    async plan({ lake, inThread }, input) {
      const inspect: Inspect<Input> = (file, options) =>
        inThread({ inspect: file, input: options }) as ReturnType<Inspect<Input>>;
      return adopt(lake, await planLoad(lake, source, input, inspect));
    },

    preview: async (lake, input) =>
      previewFiles(lake, source, await planLoad(lake, source, input, inspectHere(lake))),

    async list({ lake }, id, from) {
      const plan = loadPlan<FilePlan>(lake, id);
      const all = activitiesOf(plan);
      const page = await pageOf(from, all.length, async (to) => {
        const units = all.slice(from, to);
        const receipts = await new Receipts(lake, source, plan.redo).ofActivities(units);
        return units.map((unit, i) =>
          receipts[i] ? tallyOf(receipts[i], workOf(unit), true) : labelOf(unit),
        );
      });
      return { ...page, units: inBatches(all, page.units) };
    },

    async run(context, id, { index, count = 1 }) {
      const plan = loadPlan<FilePlan>(context.lake, id);
      const receipts = new Receipts(context.lake, source, plan.redo);
      const tally: Partial<Tally> = {};
      const report = (partial: Partial<Tally>): void => context.report(addTo({ ...tally }, partial));
      for (const unit of activitiesOf(plan, index, index + count)) {
        context.report({ ...tally });
        addTo(tally, await runUnit({ ...context, report }, receipts, unit));
      }
      return { tally };
    },

    async publish(context, id, upTo, cursor) {
      const plan = loadPlan<FilePlan>(context.lake, id);
      const rounds = new Rounds(context, source, plan);
      if (plan.files.some(isSizing)) {
        if (upTo === totalActivities(plan)) await rounds.saveSizes();
        return null;
      }
      const { stitched: from, tryAt } = cursor ?? { stitched: UNSTITCHED, tryAt: 0 };
      if (plan.isHeld || upTo < tryAt || upTo === from.next) return cursor;
      const end = await rounds.lastWorthwhile(from.next, upTo, WAITING_ROUNDS * roundBytes);
      const stitched = await rounds.publish(from, end, roundBytes);
      return stitched ? { stitched, tryAt: 0 } : { stitched: from, tryAt: upTo + (upTo - from.next) / 4 };
    },

    async finish(context, id, tally, cursor) {
      const { lake } = context;
      const plan = loadPlan<FilePlan>(lake, id);
      if (!(await isCurrent(lake, plan))) throw new InputChanged(plan.inputs.slice(0, 3).join(', '));
      const { units } = (await new Rounds(context, source, plan).publish(
        cursor?.stitched ?? UNSTITCHED,
        Infinity,
      ))!;

      const summary = await finishLoad(lake, source, plan);
      return {
        ...summary,
        units: reusedOf(units + sizingUnits(plan), tally),
        ...((await source.summarize?.(lake, summary.collections)) as Extra),
      };
    },

    work: (context, job) =>
      'inspect' in job
        ? inspectFile(context.lake, source, job.inspect, job.input)
        : readUnit(formatOf(source, job.file), context, job),
  };
  return {
    ...withDownloads(stage),
    formats: source.formats,
    refresh: source.refresh,
    outlineChange: (lake, change) => planChange(lake, source, change, inspectHere(lake)),
    adopt,
  };
}
