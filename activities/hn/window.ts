import { digest } from '../io/digest.js';
import { claimReceipt } from '../lake/receipts.js';
import { dropStaged, stage, type Yield } from '../lake/staging.js';
import type { StepContext, ThreadContext, Unit, UnitDone } from '../stage.js';
import { HnApi, type ApiOptions } from './api.js';
import { piecesOf, pieceStem, trusted, type ItemsReceipt, type Trust } from './coverage.js';
import { toItem, type Hit } from './hit.js';
import { describeRange, secondsIn, split, subtract, type TimeRange } from './ranges.js';
import { itemsTable } from './table.js';
import { HIT_CAP, walk, type Walked } from './walk.js';

/** Every window ends in a part-filled page, so windows stay this long where they can. */
const PAGES_WORTH_SPLITTING = 60;

export interface Window extends Unit, TimeRange {}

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

export const windowOf = (index: number, range: TimeRange): Window => ({
  index,
  label: `HN ${describeRange(range)}`,
  ...range,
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

/** What a walk left of its range: two windows where the items so far promise many more, so that all slots fill. */
function remainder(range: TimeRange, walked: Walked): TimeRange[] {
  const rest = { from: range.from, to: walked.from - 1 };
  const pagesAhead = (walked.hits.length / HIT_CAP / secondsIn([walked])) * secondsIn([rest]);
  return split(rest, pagesAhead >= PAGES_WORTH_SPLITTING ? 2 : 1);
}

/** Fetches the newest part of a window that is still missing, and hands back the rest. */
export async function fetchWindow(
  context: StepContext<HitsJob>,
  plan: WindowPlan,
  window: Window,
): Promise<UnitDone<Window>> {
  const { lake } = context;
  const known = piecesOf(lake, plan.apiUrl);
  const [range, ...older] = subtract([window], trusted(known, plan)).reverse();
  const done = (rest: TimeRange[], tally = {}): UnitDone<Window> => ({
    tally: { ...tally, size: secondsIn([window]) - secondsIn(rest), requests: context.requests.count },
    rest: rest.map((left) => windowOf(window.index, left)),
  });
  if (!range) return done([]);

  const api = await HnApi.open(context, plan);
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
    job: plan.job,
  };
  // A timed-out attempt and its successor start at the same second, and only one may count.
  const before = new Set(known.map((piece) => piece.stem));
  const isTaken = (): boolean =>
    piecesOf(lake, plan.apiUrl).some((piece) => piece.to === to && !before.has(piece.stem));
  if (!(await claimReceipt(lake, itemsTable, { slot: String(to), isTaken }, receipt))) {
    await dropStaged(lake, itemsTable, stem);
    return done([range, ...older]);
  }
  const tally = { units: 1, rows: found.rows, rejected: found.rejected, bytes: job.json.length };
  return done([...remainder(range, walked), ...older], tally);
}
