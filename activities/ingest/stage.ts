import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { InputChanged } from '../io/errors.js';
import type { FoundFile } from '../io/inputs.js';
import { sum } from '../io/sum.js';
import { shareThread } from '../io/turns.js';
import { addressOf } from '../lake/downloads.js';
import { remove } from '../lake/files.js';
import { accountFor, type Accounts } from '../lake/ledger.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { registerInputs } from '../lake/receipts.js';
import { stagingPath } from '../lake/staging.js';
import { addTo, pageOf, reusedOf, type Counts, type Stage, type StepContext, type Tally } from '../stage.js';
import { inBatches, labelOf, type Batch } from './batches.js';
import { isStream, workOf, type PlannedFile, type PlannedUnit } from './input.js';
import { inspectFile } from './inspect.js';
import { markLoaded } from './loaded.js';
import {
  activitiesOf,
  isCurrent,
  planFiles,
  checkKinds,
  sizingUnits,
  totalActivities,
  type FilePlan,
} from './plan.js';
import { previewFiles } from './preview.js';
import { Receipts, type FileReceipt } from './receipts.js';
import { Rounds } from './rounds.js';
import { formatOf, isSizing } from './sizing.js';
import type { FileSource, Skipped } from './source.js';
import { tallyOf, UNSTITCHED, type Stitched } from './stitch.js';
import { readStream } from './stream.js';
import { readUnit, type ReadJob } from './unit.js';
import { withDownloads } from './urls.js';

/** Below this, publishing before the end would only rewrite partitions more often. */
const ROUND_BYTES = 48 << 20;
/** Enough for a whole partition of posts. */
const WAITING_ROUNDS = 10;

export interface IngestResult extends Counts {
  table: string;
  /** The counts of other tables that the inputs filled, by name. */
  otherTables: Record<string, Accounts>;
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

export type FileStage<Input, Extra = unknown> = Stage<
  Input,
  IngestResult & Extra,
  Batch,
  Cursor,
  Job<Input>
> &
  Pick<FileSource<Input>, 'formats'>;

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
  const tables = [...new Set([source.table, ...Object.values(source.formats).map((format) => format.table)])];
  const filesFor = (plan: FilePlan, table: (typeof tables)[number]): PlannedFile[] =>
    plan.files.filter((file) => formatOf(source, file).table === table);

  const stage: Omit<FileStage<Input, Extra>, 'formats'> = {
    async plan({ lake, inThread }, input) {
      const inspect = (file: FoundFile): Promise<(PlannedFile | Skipped)[]> =>
        inThread({ inspect: file, input: { ...input, input: [] } }) as Promise<(PlannedFile | Skipped)[]>;
      const plan = await planFiles(lake, input.input, source.advice, (found) =>
        pLimit(2 * availableParallelism()).map(found, inspect),
      );
      for (const file of plan.files)
        Object.assign(file, { options: { ...input, input: undefined }, address: addressOf(lake, file.path) });
      await checkKinds(lake, source.table, plan);
      await source.check?.(lake, plan.files);
      for (const table of tables) await registerInputs(lake, table, filesFor(plan, table));
      const size = sum(activitiesOf(plan).map(workOf));
      const isPrelude = plan.files.some(isSizing);
      return {
        id: await savePlan(lake, plan),
        size,
        isPrelude,
        step: isPrelude ? 'sizing the archive' : undefined,
      };
    },

    async preview(lake, input) {
      const plan = await planFiles(lake, input.input, source.advice, (found) =>
        pLimit(1).map(found, (file) => inspectFile(lake, source, file, input)),
      );
      await checkKinds(lake, source.table, plan);
      await source.check?.(lake, plan.files);
      return previewFiles(lake, source, plan);
    },

    async list({ lake }, id, from) {
      const all = activitiesOf(loadPlan(lake, id));
      const page = await pageOf(from, all.length, async (to) => {
        const units = all.slice(from, to);
        const receipts = await new Receipts(lake, source).ofActivities(units);
        return units.map((unit, i) =>
          receipts[i] ? tallyOf(receipts[i], workOf(unit), true) : labelOf(unit),
        );
      });
      return { ...page, units: inBatches(all, page.units) };
    },

    async run(context, id, { index, count = 1 }) {
      const receipts = new Receipts(context.lake, source);
      const tally: Partial<Tally> = {};
      const report = (partial: Partial<Tally>): void => context.report(addTo({ ...tally }, partial));
      for (const unit of activitiesOf(loadPlan(context.lake, id), index, index + count)) {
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
      if (upTo < tryAt || upTo === from.next) return cursor;
      const end = await rounds.lastWorthwhile(from.next, upTo, WAITING_ROUNDS * roundBytes);
      const stitched = await rounds.publish(from, end, roundBytes);
      return stitched ? { stitched, tryAt: 0 } : { stitched: from, tryAt: upTo + (upTo - from.next) / 4 };
    },

    async finish(context, id, tally, cursor) {
      const { lake } = context;
      const plan = loadPlan<FilePlan>(lake, id);
      if (!(await isCurrent(lake, plan))) throw new InputChanged(plan.inputs.slice(0, 3).join(', '));
      const { totals, units } = (await new Rounds(context, source, plan).publish(
        cursor?.stitched ?? UNSTITCHED,
        Infinity,
      ))!;

      const accounts: Record<string, Accounts> = {};
      for (const table of tables) {
        const ids = filesFor(plan, table).map((file) => file.id);
        // What is left are guesses that the stitch turned down.
        for (const input of ids) await remove(stagingPath(lake, table, input));
        for (const [i, file] of filesFor(plan, table).entries()) {
          await shareThread(i);
          await markLoaded(lake, table, file);
        }
        if (ids.length > 0 || table === source.table)
          accounts[table.name] = await accountFor(
            lake,
            table,
            ids,
            totals[table.name] ?? { rows: 0, rejected: 0 },
          );
      }
      const { [source.table.name]: main, ...otherTables } = accounts;
      const collections = [...new Set(plan.files.map((file) => file.layout.collection))].sort();
      return {
        ...main!,
        units: reusedOf(units + sizingUnits(plan), tally),
        ...((await source.summarize?.(lake, collections)) as Extra),
        table: source.table.name,
        otherTables,
        collections,
        skipped: plan.skipped,
      };
    },

    work: (context, job) =>
      'inspect' in job
        ? inspectFile(context.lake, source, job.inspect, job.input)
        : readUnit(formatOf(source, job.file), context, job),
  };
  return { ...withDownloads(stage), formats: source.formats };
}
