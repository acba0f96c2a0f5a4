import type { Lake } from '../../lib/lake/lake.js';
import { loadPlan, savePlan } from '../../lib/lake/runs/plans.js';
import { assertSameKind } from '../../lib/lake/sample.js';
import { accountFor, lostUnits } from '../../lib/lake/write/ledger.js';
import { publish } from '../../lib/lake/write/publish.js';
import { awaitingPublish, keepBacked } from '../../lib/lake/write/standalone.js';
import { digest, sum } from '../../lib/util/basics.js';
import { InputChanged } from '../../lib/util/errors.js';
import { withPeak } from '../preview.js';
import { reusedOf, type Counts, type Stage } from '../stage.js';
import { SAMPLE_API, type ApiOptions } from './api.js';
import {
  openGaps,
  piecesOf,
  receiptsOver,
  trusted,
  type ListedGap,
  type Piece,
  type Trust,
} from './coverage.js';
import { withJobs, workStart, type Job } from './jobs.js';
import { describeRange, secondsIn, split, subtract, type TimeRange } from './ranges.js';
import { itemsTable } from './table.js';
import { estimatedItems } from './volume.js';
import { HIT_CAP } from './walk.js';
import { fetchWindow, stageHits, windowOf, type HitsJob, type Window, type WindowPlan } from './window.js';

/** A job that goes on after longer than this reads its recent seconds again. */
const OWN_FOR_MS = 3_600_000;
/** Enough windows at once that latency does not waste the budget, and none so short that it wastes a request. */
const FIRST_WINDOWS = 8;
const SHORTEST_WINDOW_SECONDS = 6 * 3600;
const PAGE_WINDOWS = 200;
const PUBLISH_EVERY_MS = 20_000;
const RANGES_LISTED = 20;
const BYTES_AN_ITEM = 400;

export interface ItemsResult extends Counts {
  table: string;
  requests: number;
  gaps: ListedGap[];
}

/** One kind of run. */
export interface ItemsJob<Input> {
  workflow: string;
  /** The options that make two commands share their work. */
  identity(input: Input): unknown;
  /** What it wants, given what had been fetched when that work began. */
  scope(
    input: Input,
    job: { startedMs: number; before: Piece[]; now: number },
  ): Trust & { ranges: TimeRange[] };
}

interface ItemsPlan extends WindowPlan {
  key: string;
  sinceMs: number;
  ranges: TimeRange[];
  windows: TimeRange[];
}

export type ItemsStage<Input> = Stage<Input, ItemsResult, Window, number, HitsJob>;

const missingOf = (lake: Lake, plan: Omit<ItemsPlan, 'windows'>): TimeRange[] =>
  subtract(plan.ranges, trusted(piecesOf(lake, plan.apiUrl), plan));

/** Newest first. */
function windowsOver(missing: TimeRange[]): TimeRange[] {
  const width = Math.max(SHORTEST_WINDOW_SECONDS, secondsIn(missing) / FIRST_WINDOWS);
  return missing.toReversed().flatMap((range) => split(range, Math.round(secondsIn([range]) / width)));
}

/** The stage that fetches whatever a job wants and the lake lacks. */
export function itemsStage<Input extends ApiOptions>({
  workflow,
  identity,
  scope,
}: ItemsJob<Input>): ItemsStage<Input> {
  const keyOf = (input: Input): string => digest(input.apiUrl, identity(input));

  function jobOf(lake: Lake, input: Input, { id, sinceMs: startedMs }: Job): Omit<ItemsPlan, 'windows'> {
    const { apiUrl, requestsPerHour } = input;
    const before = piecesOf(lake, apiUrl).filter((piece) => piece.fetchedMs < startedMs);
    return {
      ...scope(input, { startedMs, before, now: Math.floor(Date.now() / 1000) }),
      ownSinceMs: Math.max(startedMs, Date.now() - OWN_FOR_MS),
      job: id,
      sinceMs: startedMs,
      key: keyOf(input),
      apiUrl,
      requestsPerHour,
    };
  }

  return {
    async plan({ lake, runId }, input) {
      assertSameKind(lake, input.apiUrl === SAMPLE_API);
      const taken = await withJobs(lake, keyOf(input), (jobs) => jobs.take(runId, { workflow, input }));
      const job = jobOf(lake, input, taken);
      await keepBacked(lake, itemsTable, receiptsOver(lake, job.apiUrl, job.ranges));
      const plan: ItemsPlan = { ...job, windows: windowsOver(missingOf(lake, job)) };
      return { id: await savePlan(lake, plan), size: secondsIn(plan.ranges) };
    },

    async preview(lake, input) {
      const job = jobOf(lake, input, { id: '', sinceMs: workStart(lake, keyOf(input)) });
      const receipts = receiptsOver(lake, job.apiUrl, job.ranges);
      const lost = new Set(await lostUnits(lake, itemsTable, receipts));
      const done = receipts.filter((receipt) => !lost.has(receipt) && trusted([receipt], job).length > 0);
      const missing = subtract(job.ranges, trusted(done, job));
      const items = estimatedItems(missing);
      const windows = windowsOver(missing).length;
      const requests = Math.round(items / HIT_CAP) + windows;
      return {
        units: { total: done.length + windows, done: done.length },
        work: missing.slice(0, RANGES_LISTED).map((range) => `To fetch: ${describeRange(range)}`),
        ...withPeak(items * BYTES_AN_ITEM),
        requests,
        hours: requests / job.requestsPerHour,
      };
    },

    list({ lake }, id, from) {
      const { ranges, windows } = loadPlan<ItemsPlan>(lake, id);
      const units = windows.slice(from, from + PAGE_WINDOWS).map((range, i) => windowOf(from + i, range));
      const next = from + units.length;
      const size = from === 0 ? secondsIn(ranges) - secondsIn(windows) : 0;
      return Promise.resolve({ units, tally: { size }, next, last: next === windows.length });
    },

    run: (context, id, window, idleLanes) =>
      fetchWindow(context, loadPlan(context.lake, id), window, idleLanes),

    work: stageHits,

    async publish({ lake, signal }, _id, _upTo, lastMs) {
      if (lastMs !== null && Date.now() - lastMs < PUBLISH_EVERY_MS) return lastMs;
      const units = await awaitingPublish(lake, itemsTable);
      await publish(lake, itemsTable, units, signal);
      return units.length > 0 ? Date.now() : lastMs;
    },

    async finish({ lake, signal }, id, tally) {
      const plan = loadPlan<ItemsPlan>(lake, id);
      await publish(lake, itemsTable, await awaitingPublish(lake, itemsTable), signal);
      const receipts = await keepBacked(lake, itemsTable, receiptsOver(lake, plan.apiUrl, plan.ranges));
      if (missingOf(lake, plan).length > 0) throw new InputChanged(lake.path(itemsTable.name));

      const own = receipts.filter((receipt) => receipt.job === plan.job);
      const inputs = own.map((receipt) => receipt.input);
      const accounts = await accountFor(lake, itemsTable, inputs, {
        rows: sum(own.map(({ rows }) => rows)),
        rejected: sum(own.map(({ rejected }) => rejected)),
      });
      const counted = receipts.filter((receipt) => receipt.fetchedMs >= (plan.notBeforeMs ?? 0));
      await withJobs(lake, plan.key, (jobs) => jobs.close({ id: plan.job, sinceMs: plan.sinceMs }));
      return {
        ...accounts,
        units: reusedOf(counted.length, tally),
        requests: tally.requests,
        gaps: openGaps(receipts, plan.ranges),
        table: itemsTable.name,
      };
    },
  };
}
