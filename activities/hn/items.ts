import { digest } from '../io/digest.js';
import { InputChanged } from '../io/errors.js';
import { closeJob, openJob } from '../lake/jobs.js';
import type { Lake } from '../lake/lake.js';
import { accountFor } from '../lake/ledger.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { publish } from '../lake/publish.js';
import { assertSameKind } from '../lake/sample.js';
import { awaitingPublish, keepBacked } from '../lake/standalone.js';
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
import { secondsIn, split, subtract, type TimeRange } from './ranges.js';
import { itemsTable } from './table.js';
import { fetchWindow, stageHits, windowOf, type HitsJob, type Window, type WindowPlan } from './window.js';

/** A job that goes on after longer than this reads its recent seconds again. */
const OWN_FOR_MS = 3_600_000;
/** Enough windows at once that latency does not waste the budget, and none so short that it wastes a request. */
const FIRST_WINDOWS = 8;
const SHORTEST_WINDOW_SECONDS = 6 * 3600;
const PAGE_WINDOWS = 200;
const PUBLISH_EVERY_MS = 20_000;

export interface ItemsResult extends Counts {
  table: string;
  requests: number;
  gaps: ListedGap[];
}

/** One kind of run. */
export interface ItemsJob<Input> {
  /** The options that make two commands the same job. */
  identity(input: Input): unknown;
  /** What it wants, given what had been fetched when the job began. */
  scope(
    input: Input,
    job: { startedMs: number; before: Piece[]; now: number },
  ): Trust & { ranges: TimeRange[] };
}

interface ItemsPlan extends WindowPlan {
  key: string;
  ranges: TimeRange[];
  windows: TimeRange[];
}

export type ItemsStage<Input> = Stage<Input, ItemsResult, Window, number, HitsJob>;

const missingOf = (lake: Lake, plan: Omit<ItemsPlan, 'windows'>): TimeRange[] =>
  subtract(plan.ranges, trusted(piecesOf(lake, plan.apiUrl), plan));

/** The stage that fetches whatever a job wants and the lake lacks. */
export function itemsStage<Input extends ApiOptions>({
  identity,
  scope,
}: ItemsJob<Input>): ItemsStage<Input> {
  return {
    async plan({ lake }, input) {
      const { apiUrl, requestsPerHour } = input;
      assertSameKind(lake, apiUrl === SAMPLE_API);
      const key = digest(apiUrl, identity(input));
      const startedMs = await openJob(lake, key);
      const before = piecesOf(lake, apiUrl).filter((piece) => piece.fetchedMs < startedMs);
      const wanted = {
        ...scope(input, { startedMs, before, now: Math.floor(Date.now() / 1000) }),
        ownSinceMs: Math.max(startedMs, Date.now() - OWN_FOR_MS),
        job: `${key}-${startedMs}`,
        key,
        apiUrl,
        requestsPerHour,
      };
      await keepBacked(lake, itemsTable, receiptsOver(lake, apiUrl, wanted.ranges));

      const missing = missingOf(lake, wanted).reverse();
      const width = Math.max(SHORTEST_WINDOW_SECONDS, secondsIn(missing) / FIRST_WINDOWS);
      const windows = missing.flatMap((range) => split(range, Math.round(secondsIn([range]) / width)));
      const plan: ItemsPlan = { ...wanted, windows };
      return { id: await savePlan(lake, plan), size: secondsIn(plan.ranges) };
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
      const sum = (name: 'rows' | 'rejected'): number =>
        own.reduce((total, receipt) => total + receipt[name], 0);
      const inputs = own.map((receipt) => receipt.input);
      const accounts = await accountFor(lake, itemsTable, inputs, {
        rows: sum('rows'),
        rejected: sum('rejected'),
      });
      const counted = receipts.filter((receipt) => receipt.fetchedMs >= (plan.notBeforeMs ?? 0));
      await closeJob(lake, plan.key);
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
