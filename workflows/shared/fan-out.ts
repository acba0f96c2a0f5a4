// Runs a plan's units side by side. It sets no timers, so a workflow's history holds nothing but work.
import { CancellationScope } from '@temporalio/workflow';
import type * as units from '../../activities/units.js';
import type { Plan, Unit, UnitDone } from '../../activities/units.js';
import { activitiesOf } from './activities.js';

const { listUnits } = activitiesOf<typeof units>('bookkeeping');

/** Where a fan-out stands. It is carried over when the workflow continues as new. */
export interface FanOutState<U extends Unit = Unit, Published = unknown> {
  waiting: U[];
  /** How many of the units after the plan's first page have been listed. */
  listed: number;
  /** What the last early publishing gave, when that was, and what units have staged since. */
  published?: Published;
  publishedMs: number;
  stagedBytes: number;
}

export const initialState = <U extends Unit, Published>(plan: Plan<U>): FanOutState<U, Published> => ({
  waiting: [...plan.units],
  listed: 0,
  publishedMs: Date.now(),
  stagedBytes: 0,
});

export interface FanOut<U extends Unit, Published> {
  concurrency: number;
  /** `idle` is how many more units could be running now. */
  work(unit: U, idle: number): Promise<UnitDone<U>>;
  /** Called when the plan's `publishAfter` is reached. All units with an index below `upTo` are done. */
  publishEarly?(upTo: number, before: Published | undefined): Promise<Published>;
  /** Hears of each finished unit, and of those that are then running or waiting. */
  onDone?(unit: U, done: UnitDone<U>, open: U[]): void;
  /** Once this is true, nothing more is started. */
  mustPause?(): boolean;
}

/** Gives true once all units are done, and false where it has paused. If one unit fails, the others are cancelled. */
export function fanOut<U extends Unit, Published>(
  plan: Plan<U>,
  state: FanOutState<U, Published>,
  { concurrency, work, publishEarly, onDone, mustPause }: FanOut<U, Published>,
): Promise<boolean> {
  const running = new Set<U>();
  const pending = new Set<Promise<unknown>>();
  let [isListing, isPublishing] = [false, false];
  const open = (): U[] => [...running, ...state.waiting];
  const isAllListed = (): boolean => state.listed === (plan.more?.count ?? 0);

  async function listMore(): Promise<void> {
    isListing = true;
    const page = (await listUnits(plan.more!.id, state.listed)) as U[];
    state.waiting.push(...page);
    state.listed += page.length;
    isListing = false;
  }

  async function runNext(): Promise<void> {
    const unit = state.waiting.shift()!;
    running.add(unit);
    const done = await work(unit, Math.max(0, concurrency - running.size - state.waiting.length));
    running.delete(unit);
    state.waiting.unshift(...(done.rest ?? []));
    state.stagedBytes += done.stagedBytes ?? 0;
    onDone?.(unit, done, open());
  }

  function isPublishingDue(): boolean {
    if (!publishEarly || !plan.publishAfter || state.stagedBytes === 0 || open().length === 0) return false;
    const { stagedBytes, ms = Infinity } = plan.publishAfter;
    return state.stagedBytes >= stagedBytes || Date.now() - state.publishedMs >= ms;
  }

  async function publish(): Promise<void> {
    isPublishing = true;
    state.stagedBytes = 0;
    state.published = await publishEarly!(Math.min(...open().map(({ index }) => index)), state.published);
    state.publishedMs = Date.now();
    isPublishing = false;
  }

  function start(task: () => Promise<void>): void {
    // A task that fails stays pending, so that the race below meets its error.
    const started: Promise<unknown> = task().then(() => pending.delete(started));
    pending.add(started);
  }

  return CancellationScope.cancellable(async () => {
    try {
      for (;;) {
        if (!mustPause?.()) {
          if (!isPublishing && isPublishingDue()) start(publish);
          while (running.size < concurrency && state.waiting.length > 0) start(runNext);
          if (!isListing && !isAllListed() && state.waiting.length < concurrency) start(listMore);
        }
        if (pending.size === 0) return isAllListed() && state.waiting.length === 0;
        await Promise.race(pending);
      }
    } catch (error) {
      CancellationScope.current().cancel();
      throw error;
    }
  });
}
