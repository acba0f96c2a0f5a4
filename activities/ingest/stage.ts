import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import pLimit from 'p-limit';
import prettyBytes from 'pretty-bytes';
import { InputChanged } from '../io/errors.js';
import type { FoundFile } from '../io/inputs.js';
import { remove } from '../lake/files.js';
import { accountFor } from '../lake/ledger.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { isWorthPublishing, publish, type ConfirmedUnit } from '../lake/publish.js';
import { registerInputs } from '../lake/receipts.js';
import { stagingPath } from '../lake/staging.js';
import type { Columns } from '../lake/table.js';
import { pageOf, type Counts, type Stage, type StepContext, type Tally, type Unit } from '../stage.js';
import { inspectFile } from './inspect.js';
import { isCurrent, planFiles, totalUnits, unitsOf, type FilePlan } from './plan.js';
import { rangeOf, type FileSource, type Layout, type PlannedFile, type Skipped } from './source.js';
import { stitch, UNSTITCHED, validReceipts, type PlannedUnit, type Stitched } from './stitch.js';
import { readUnit, type FileReceipt, type ReadJob } from './unit.js';

/** Below this, publishing before the end would only rewrite partitions more often. */
const ROUND_BYTES = 48 << 20;

export interface IngestResult extends Counts {
  table: string;
  /** The sites or wikis that the rows went to. */
  collections: string[];
  skipped: Skipped[];
}

interface Cursor {
  /** All before this is published. */
  stitched: Stitched;
  /** Stitching starts over until a round is published, so it is tried ever more rarely. */
  tryAt: number;
}

type Job<Input> = { inspect: FoundFile; input: Input } | ReadJob;

export type FileStage<Input, Extra> = Stage<Input, IngestResult & Extra, Unit, Cursor, Job<Input>>;

function tallyOf({ file, index }: PlannedUnit, receipt: FileReceipt | null, reused: boolean): Partial<Tally> {
  const { start, end } = rangeOf(file, index);
  const { rows = 0, rejected = 0 } = receipt ?? {};
  return {
    units: 1,
    reused: Number(reused),
    size: end - start,
    bytes: receipt?.edges.length ?? 0,
    rows,
    rejected,
  };
}

function labelOf({ file, index }: PlannedUnit): string {
  const { start, end } = rangeOf(file, index);
  const [from, to] = [start, end].map((bytes) => prettyBytes(bytes, { maximumFractionDigits: 3 }));
  return `${basename(file.path).slice(0, 80)} ${from} to ${to}`;
}

/** The stage that loads files of one kind into their table. */
export function fileStage<Input extends { input: string[] }, L extends Layout, C extends Columns, Extra>(
  source: FileSource<Input, L, C, Extra>,
  roundBytes = ROUND_BYTES,
): FileStage<Input, Extra> {
  const { table } = source;

  function stitchUpTo(
    context: StepContext<Job<Input>>,
    plan: FilePlan,
    from: Stitched,
    upTo: number,
  ): ReturnType<typeof stitch> {
    const reread = (job: ReadJob): Promise<FileReceipt> => context.inThread(job) as Promise<FileReceipt>;
    return stitch({ lake: context.lake, table, reread }, unitsOf(plan, from.next, upTo), from);
  }

  /** A partition's ledger vouches for all earlier units too, so none of those may have been deleted meanwhile. */
  async function publishAfter(
    { lake, signal }: StepContext<Job<Input>>,
    plan: FilePlan,
    published: Stitched,
    units: ConfirmedUnit[],
  ): Promise<void> {
    const earlier = await validReceipts(lake, table, unitsOf(plan, 0, published.next));
    if (earlier.includes(undefined)) throw new InputChanged(lake.path(table.name));
    await publish(lake, table, units, signal);
  }

  return {
    async plan({ lake, inThread }, input) {
      const inspect = (file: FoundFile): Promise<PlannedFile | Skipped> =>
        inThread({ inspect: file, input: { ...input, input: [] } }) as Promise<PlannedFile | Skipped>;
      const plan = await planFiles(lake, input.input, (found) =>
        pLimit(2 * availableParallelism()).map(found, inspect),
      );
      await registerInputs(lake, table, plan.files);
      return { id: await savePlan(lake, plan), size: plan.files.reduce((sum, file) => sum + file.size, 0) };
    },

    async list({ lake }, id, from) {
      const plan = loadPlan<FilePlan>(lake, id);
      return pageOf(from, totalUnits(plan), async (to) => {
        const units = unitsOf(plan, from, to);
        const receipts = await validReceipts(lake, table, units);
        return units.map((unit, i) => (receipts[i] ? tallyOf(unit, receipts[i], true) : labelOf(unit)));
      });
    },

    async run({ lake, inThread }, id, { index }) {
      const [unit] = unitsOf(loadPlan(lake, id), index, index + 1) as [PlannedUnit];
      // An earlier attempt may have finished and died before it could report.
      const [done] = await validReceipts(lake, table, [unit]);
      return {
        tally: tallyOf(unit, done ?? ((await inThread(unit)) as FileReceipt | null), done !== undefined),
      };
    },

    async publish(context, id, upTo, cursor) {
      const { lake } = context;
      const { stitched: from, tryAt } = cursor ?? { stitched: UNSTITCHED, tryAt: 0 };
      if (upTo < tryAt) return cursor;
      const plan = loadPlan<FilePlan>(lake, id);
      const { confirmed, stitched } = await stitchUpTo(context, plan, from, upTo);
      if (!isWorthPublishing(lake, table, confirmed, roundBytes)) {
        return { stitched: from, tryAt: upTo + confirmed.length / 4 };
      }
      await publishAfter(context, plan, from, confirmed);
      return { stitched, tryAt: 0 };
    },

    async finish(context, id, { reused }, cursor) {
      const { lake } = context;
      const plan = loadPlan<FilePlan>(lake, id);
      if (!(await isCurrent(lake, plan))) throw new InputChanged(plan.inputs.slice(0, 3).join(', '));
      const total = totalUnits(plan);
      const from = cursor?.stitched ?? UNSTITCHED;
      const { confirmed, stitched } = await stitchUpTo(context, plan, from, total);
      await publishAfter(context, plan, from, confirmed);

      const ids = plan.files.map((file) => file.id);
      // What is left are guesses that the stitch turned down.
      for (const input of ids) await remove(stagingPath(lake, table, input));
      const collections = [...new Set(plan.files.map((file) => file.layout.collection))].sort();
      return {
        ...(await accountFor(lake, table, ids, stitched)),
        units: { total, reused },
        ...((await source.summarize?.(lake, collections)) as Extra),
        table: table.name,
        collections,
        skipped: plan.skipped,
      };
    },

    work: (context, job) =>
      'inspect' in job
        ? inspectFile(source, job.inspect, job.input)
        : readUnit(source, context, job as ReadJob<L>),
  };
}
