import type { Lake } from '../../lib/lake/lake.js';
import { dropStaged, firstReject, stage, type Yield } from '../../lib/lake/write/staging.js';
import { claimReceipt } from '../../lib/lake/write/standalone.js';
import { digest } from '../../lib/util/basics.js';
import { UserError } from '../../lib/util/errors.js';
import { isoTime } from '../../lib/util/time.js';
import type { StepContext, ThreadContext, Unit, UnitDone } from '../stage.js';
import { HnApi, type ApiOptions } from './api.js';
import { piecesOf, pieceStem, trusted, type ItemsReceipt, type Trust } from './coverage.js';
import { toItem, type Hit } from './hit.js';
import { describeRange, secondsIn, split, subtract, union, type TimeRange } from './ranges.js';
import { itemsTable } from './table.js';
import { HIT_CAP, walk } from './walk.js';

/** Every window ends in a part-filled page, so none is made shorter than this. */
const MIN_PAGES = 5;
/** Fewer damaged hits than this say too little about the API. */
const ENOUGH_TO_JUDGE = 10;

export interface Window extends Unit, TimeRange {
  /** An estimate, from how dense the items just after it were. */
  pages?: number;
}

export interface WindowPlan extends ApiOptions, Trust {
  job: string;
}

/** Hits cross to the thread as JSON, which is cheaper than cloning them. */
export interface HitsJob {
  input: string;
  stem: string;
  fetchedMs: number;
  json: string;
}

/** Such as `HN 2019-03-01 – 2019-03-09`. Windows of a day or less show the time. */
function labelOf(range: TimeRange): string {
  const length = secondsIn([range]) > 86_400 ? 10 : 16;
  return `HN ${[range.from, range.to]
    .map((time) =>
      isoTime(time * 1000)
        .slice(0, length)
        .replace('T', ' '),
    )
    .join(' – ')}`;
}

export const windowOf = (index: number, range: TimeRange, pagesASecond = 0): Window => ({
  index,
  label: labelOf(range),
  ...range,
  pages: Math.round(pagesASecond * secondsIn([range])),
});

export function stageHits({ lake }: ThreadContext, { json, fetchedMs, ...unit }: HitsJob): Promise<Yield> {
  return stage(lake, itemsTable, unit, (sink) => {
    for (const [position, hit] of (JSON.parse(json) as Hit[]).entries()) {
      sink.take(
        position,
        () => toItem(hit, fetchedMs),
        () => JSON.stringify(hit),
      );
    }
    return {};
  });
}

/** Hits in a shape that we cannot read must not make their time count as covered. */
async function refuseIfMostlyDamaged(lake: Lake, receipt: ItemsReceipt): Promise<void> {
  const { rows, rejected, origin } = receipt;
  if (rejected <= rows || rejected < ENOUGH_TO_JUDGE) return;
  const { reason } = await firstReject(lake, itemsTable, { ...receipt, offset: 0 });
  await dropStaged(lake, itemsTable, receipt.stem);
  throw new UserError(
    `Cannot read ${rejected} of the ${rows + rejected} hits from ${origin.name}. In the first, ${reason}.\n` +
      'What was fetched before is kept. Check --api-url, or upgrade threadmill if the API has changed.',
  );
}

/** Fetches the newest part of a window that is still missing, and hands back the rest. */
export async function fetchWindow(
  context: StepContext<HitsJob>,
  plan: WindowPlan,
  window: Window,
  idleLanes = 0,
): Promise<UnitDone<Window>> {
  const { lake } = context;
  const known = piecesOf(lake, plan.apiUrl);
  const [range, ...older] = subtract([window], trusted(known, plan)).reverse();
  const done = (rest: TimeRange[], pagesASecond = 0, tally = {}): UnitDone<Window> => ({
    tally: { ...tally, size: secondsIn([window]) - secondsIn(rest), requests: context.requests.count },
    rest: rest.map((left) => windowOf(window.index, left, pagesASecond)),
  });
  if (!range) return done([]);

  // Idle lanes let latency waste the budget, so a long window is shared out before it is read.
  const parts = Math.min(idleLanes + 1, Math.floor((window.pages ?? 0) / MIN_PAGES));
  if (parts > 1) return done([...split(range, parts), ...older], window.pages! / secondsIn([window]));

  const api = await HnApi.open(context, plan, 'items');
  const fetchedMs = Date.now();
  const walked = await walk(api, range);
  const { from, to, gaps } = walked;
  const stem = pieceStem(plan.apiUrl, walked, fetchedMs);
  const job = { input: digest(stem), stem, fetchedMs, json: JSON.stringify(walked.hits) };
  const found = (await context.inThread(job)) as Yield;

  const origin = { name: `${plan.apiUrl} ${describeRange(walked)}`, offset: 0 };
  const receipt: ItemsReceipt = {
    ...found,
    input: job.input,
    index: 0,
    stem,
    origin,
    from,
    to,
    fetchedMs,
    gaps,
    apiUrl: plan.apiUrl,
    requestsPerHour: plan.requestsPerHour,
    job: plan.job,
  };
  await refuseIfMostlyDamaged(lake, receipt);
  const before = new Set(known.map((piece) => piece.stem));
  const isTaken = (): boolean =>
    piecesOf(lake, plan.apiUrl).some((piece) => piece.to === to && !before.has(piece.stem));
  if (!(await claimReceipt(lake, itemsTable, { slot: to, isTaken }, receipt))) {
    return done([range, ...older]);
  }
  const tally = { units: 1, rows: found.rows, rejected: found.rejected, bytes: job.json.length };
  const rest = [...union([{ from: range.from, to: from - 1 }]), ...older];
  return done(rest, walked.hits.length / HIT_CAP / secondsIn([walked]), tally);
}
