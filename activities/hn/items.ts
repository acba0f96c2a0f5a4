import { digest } from '../io/digest.js';
import { InputChanged } from '../io/errors.js';
import { isoTime } from '../io/time.js';
import { closeJob, openJob } from '../lake/jobs.js';
import type { Lake } from '../lake/lake.js';
import { accountFor, lostUnits } from '../lake/ledger.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { publish } from '../lake/publish.js';
import { dropReceipt } from '../lake/receipts.js';
import { assertSameKind } from '../lake/sample.js';
import { dropStaged, stagedIn } from '../lake/staging.js';
import type { Counts, Stage } from '../stage.js';
import { SAMPLE_API, type ApiOptions } from './api.js';
import {
  apiFolder,
  openGaps,
  pieceOf,
  piecesOf,
  receiptsOf,
  receiptsOver,
  trusted,
  type ItemsReceipt,
} from './coverage.js';
import { overlaps, secondsIn, split, subtract, type TimeRange } from './ranges.js';
import { itemsTable } from './table.js';
import type { Gap } from './walk.js';
import { fetchWindow, stageHits, windowOf, type HitsJob, type Window, type WindowPlan } from './window.js';

const HOUR_MS = 3_600_000;
/** Enough windows at once that latency does not waste the budget, and none so short that it wastes a request. */
const FIRST_WINDOWS = 8;
const SHORTEST_WINDOW_SECONDS = 6 * 3600;
const PAGE_WINDOWS = 200;
const PUBLISH_EVERY_MS = 20_000;

export interface ItemsResult extends Counts {
  table: string;
  requests: number;
  gaps: (Gap & { time: string })[];
}

/** What one kind of run wants. */
export interface ItemsScope {
  ranges: TimeRange[];
  settleSeconds: number;
}

interface ItemsPlan extends WindowPlan {
  key: string;
  ranges: TimeRange[];
  windows: TimeRange[];
}

export type ItemsStage<Input> = Stage<Input, ItemsResult, Window, number, HitsJob>;

const missingOf = (lake: Lake, plan: Omit<ItemsPlan, 'windows'>): TimeRange[] =>
  subtract(plan.ranges, trusted(piecesOf(lake, plan.apiUrl), plan));

/** Coverage is only as good as the rows behind it, which a user may have deleted. */
async function keptReceipts(lake: Lake, apiUrl: string, ranges: TimeRange[]): Promise<ItemsReceipt[]> {
  const receipts = receiptsOver(lake, apiUrl, ranges);
  const lost = new Set(await lostUnits(lake, itemsTable, receipts));
  for (const { stem } of lost) await dropReceipt(lake, itemsTable, stem);
  return receipts.filter((receipt) => !lost.has(receipt));
}

/** Publishes what any run has staged from this API. */
async function publishStaged(lake: Lake, apiUrl: string, signal: AbortSignal): Promise<void> {
  const stems = stagedIn(lake, itemsTable, apiFolder(apiUrl));
  await publish(lake, itemsTable, receiptsOf(lake, stems), signal);
  // What is left has no receipt: its attempt is about to write one or, if it is old, was killed.
  for (const stem of stems) {
    const isOrphan = pieceOf(stem).fetchedMs < Date.now() - HOUR_MS && receiptsOf(lake, [stem]).length === 0;
    if (isOrphan) await dropStaged(lake, itemsTable, stem);
  }
}

/** The stage that fetches whatever `scope` asks for and the lake lacks. */
export function itemsStage<Input extends ApiOptions>(
  scope: (lake: Lake, input: Input, now: number) => ItemsScope,
): ItemsStage<Input> {
  return {
    async plan({ lake }, input) {
      const { apiUrl, requestsPerHour } = input;
      assertSameKind(lake, apiUrl === SAMPLE_API);
      const key = digest({ ...input, requestsPerHour: undefined });
      const startedMs = await openJob(lake, key);
      const now = Date.now();
      const { ranges, settleSeconds } = scope(lake, input, Math.floor(now / 1000));
      await keptReceipts(lake, apiUrl, ranges);

      const ownSinceMs = Math.max(startedMs, now - HOUR_MS);
      const wanted = {
        apiUrl,
        requestsPerHour,
        key,
        job: `${key}-${startedMs}`,
        ranges,
        settleSeconds,
        ownSinceMs,
      };
      const missing = missingOf(lake, wanted).reverse();
      const width = Math.max(SHORTEST_WINDOW_SECONDS, secondsIn(missing) / FIRST_WINDOWS);
      const windows = missing.flatMap((range) => split(range, Math.round(secondsIn([range]) / width)));
      return {
        id: await savePlan(lake, { ...wanted, windows } satisfies ItemsPlan),
        size: secondsIn(ranges),
      };
    },

    list({ lake }, id, from) {
      const { ranges, windows } = loadPlan<ItemsPlan>(lake, id);
      const units = windows.slice(from, from + PAGE_WINDOWS).map((range, i) => windowOf(from + i, range));
      const next = from + units.length;
      const size = from === 0 ? secondsIn(ranges) - secondsIn(windows) : 0;
      return Promise.resolve({ units, tally: { size }, next, last: next === windows.length });
    },

    run: (context, id, window) => fetchWindow(context, loadPlan(context.lake, id), window),

    work: stageHits,

    async publish({ lake, signal }, id, _upTo, lastMs) {
      if (lastMs !== null && Date.now() - lastMs < PUBLISH_EVERY_MS) return lastMs;
      await publishStaged(lake, loadPlan<ItemsPlan>(lake, id).apiUrl, signal);
      return Date.now();
    },

    async finish({ lake, signal }, id, tally) {
      const plan = loadPlan<ItemsPlan>(lake, id);
      await publishStaged(lake, plan.apiUrl, signal);
      const receipts = await keptReceipts(lake, plan.apiUrl, plan.ranges);
      if (missingOf(lake, plan).length > 0) throw new InputChanged(lake.path(itemsTable.name));

      const own = receipts.filter((receipt) => receipt.job === plan.job);
      const sum = (name: 'rows' | 'rejected'): number =>
        own.reduce((total, receipt) => total + receipt[name], 0);
      const inputs = own.map((receipt) => receipt.input);
      const accounts = await accountFor(lake, itemsTable, inputs, {
        rows: sum('rows'),
        rejected: sum('rejected'),
      });
      const gaps = openGaps(receipts).filter(({ second }) =>
        plan.ranges.some((range) => overlaps(range, { from: second, to: second })),
      );
      await closeJob(lake, plan.key);
      return {
        ...accounts,
        units: {
          total: receipts.length,
          reused: Math.max(0, receipts.length - (tally.units - tally.reused)),
        },
        requests: tally.requests,
        gaps: gaps.map((gap) => ({ ...gap, time: isoTime(gap.second * 1000) })),
        table: itemsTable.name,
      };
    },
  };
}
