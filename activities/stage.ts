import type { Lake } from '../lib/lake/lake.js';
import type { Accounts } from '../lib/lake/write/ledger.js';
import type { Preview } from './preview.js';

/** Work done, for progress and for the result. */
export interface Tally {
  units: number;
  /** Of those, the units that were already on disk. */
  reused: number;
  /** The share of the plan's `size` that they cover. */
  size: number;
  bytes: number;
  rows: number;
  rejected: number;
  requests: number;
}

export const NO_WORK: Tally = { units: 0, reused: 0, size: 0, bytes: 0, rows: 0, rejected: 0, requests: 0 };

export function addTo(tally: Partial<Tally>, more: Partial<Tally>): Partial<Tally> {
  for (const name of Object.keys(more) as (keyof Tally)[]) tally[name] = (tally[name] ?? 0) + more[name]!;
  return tally;
}

export interface Plan {
  id: string;
  /** All the work, in bytes of input, seconds of history or names. */
  size: number;
  /** Names the work, where a stage takes several plans. */
  step?: string;
  /** True where the stage must plan again after these units. A last `publish` then takes the place of `finish`. */
  isPrelude?: boolean;
}

export interface Unit {
  /** Its place in the plan. */
  index: number;
  /** Shown in the Temporal web UI. */
  label: string;
}

export interface UnitPage<U> {
  /** The units still to do. */
  units: U[];
  /** What the finished units that were passed over amount to. */
  tally: Partial<Tally>;
  /** Where the next page starts. */
  next: number;
  last: boolean;
}

export interface UnitDone<U> {
  tally: Partial<Tally>;
  /** What the unit left for others to do. */
  rest?: U[];
}

export interface Counts extends Accounts {
  units: { total: number; reused: number };
}

/** Of `total` units, all that this command did not do itself were reused. */
export const reusedOf = (total: number, { units, reused }: Tally): Counts['units'] => ({
  total,
  reused: Math.max(0, total - (units - reused)),
});

/** What a step may use. It knows nothing of Temporal. */
export interface StepContext<Job = unknown> {
  lake: Lake;
  /** The id of the workflow that takes this step. It stays the same when the run is resumed. */
  runId: string;
  signal: AbortSignal;
  /** Runs the stage's `work` in the thread pool, so that this thread stays free to send heartbeats. */
  inThread(job: Job): Promise<unknown>;
  /** Shows how far a long unit has come. */
  report(tally: Partial<Tally>): void;
  /** Requests made by this step and by its failed attempts. */
  requests: { count: number };
  /** The address of the loopback stand-in that serves the sample's synthetic items. */
  sampleApi(): Promise<string>;
}

export interface ThreadContext {
  lake: Lake;
  /** Throws once nobody waits for the job. Call it often. */
  checkCancelled(): void;
}

/**
 * The steps of plan → units in parallel → publish, each an activity. Any of them may be repeated, killed, or run
 * beside an older attempt of itself, so all state is in the lake.
 */
export interface Stage<
  Input = unknown,
  Result = unknown,
  U extends Unit = Unit,
  Cursor = unknown,
  Job = unknown,
> {
  /** `prelude` is the id of the plan that this run has just worked through, if there was one. */
  plan(context: StepContext<Job>, input: Input, prelude?: string): Promise<Plan>;
  list(context: StepContext<Job>, plan: string, from: number): Promise<UnitPage<U>>;
  /** `idleLanes` is how many more units could be running, for a unit that can split itself. */
  run(context: StepContext<Job>, plan: string, unit: U, idleLanes?: number): Promise<UnitDone<U>>;
  /** Called now and then while units run. All before `upTo` are done. Returns a note for its next call. */
  publish?(
    context: StepContext<Job>,
    plan: string,
    upTo: number,
    cursor: Cursor | null,
  ): Promise<Cursor | null>;
  /** Publishes the rest. */
  finish(context: StepContext<Job>, plan: string, tally: Tally, cursor: Cursor | null): Promise<Result>;
  /** What a run would do. Unlike the steps, it is called in the command's own process, and writes nothing. */
  preview?(lake: Lake, input: Input): Promise<Preview>;
  /** What `inThread` runs. */
  work?(context: ThreadContext, job: Job): Promise<unknown>;
}

const PAGE_UNITS = 200;
const PAGE_SCANNED = 2000;

/** One page of a plan with `total` units. `look` gives, for each unit up to `to`, its label, or its tally if done. */
export async function pageOf(
  from: number,
  total: number,
  look: (to: number) => Promise<(string | Partial<Tally>)[]>,
): Promise<UnitPage<Unit>> {
  const units: Unit[] = [];
  const tally: Partial<Tally> = {};
  let next = from;
  for (const found of await look(Math.min(total, from + PAGE_SCANNED))) {
    if (units.length === PAGE_UNITS) break;
    if (typeof found === 'string') units.push({ index: next, label: found });
    else addTo(tally, found);
    next++;
  }
  return { units, tally, next, last: next >= total };
}
