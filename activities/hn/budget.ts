import { readFileSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { RetryableError } from '../../lib/util/errors.js';
import { takeLock } from '../../lib/util/lock.js';
import { pathForHost } from '../../lib/util/state.js';
import { isoTime } from '../../lib/util/time.js';

const HOUR_MS = 3_600_000;
/** A request may make up for being this late, so that timers do not waste quota and a long stop earns no burst. */
const CATCH_UP_MS = 20;
/** Requests reach the server less evenly than they leave. */
const JITTER_MS = 2000;
/** A longer pause is waited out by Temporal, so that it holds no activity slot. */
const SHORT_PAUSE_MS = 1000;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 600_000;
/** A pause outlives restarts, so a wrong `Retry-After` must not stop all runs for years. */
const LONGEST_ASKED_MS = 24 * HOUR_MS;
/** Longer than a waiting request leaves between two looks at the state, and than a reply takes. */
const ITEMS_FIRST_MS = 3000;
const STATE_BYTES = 256;

interface State {
  /** When the last request was due. */
  last: number;
  pausedUntil: number;
  /** The status that caused the pause, and how long that was. */
  pausedBy: number;
  pauseMs: number;
  /** When a request for items last asked for a slot. */
  itemsAt: number;
}

export type Purpose = 'items' | 'users';

const FRESH: State = { last: 0, pausedUntil: 0, pausedBy: 0, pauseMs: 0, itemsAt: 0 };

const queues = new Map<string, LimitFunction>();

/** Paces all requests to one API host, across the runs, workers and lakes of this user, and across restarts. */
export class Budget {
  private readonly path: string;
  private readonly intervalMs: number;

  constructor(
    folder: string,
    api: URL,
    requestsPerHour: number,
    private readonly purpose: Purpose,
  ) {
    this.path = `${pathForHost(folder, 'requests', api)}.json`;
    this.intervalMs = (HOUR_MS + JITTER_MS) / requestsPerHour;
  }

  /** Resolves when one request may be sent. Throws RetryableError where the wait would be long. */
  async take(signal: AbortSignal): Promise<void> {
    const queue = `${this.path} ${this.intervalMs} ${this.purpose}`;
    if (!queues.has(queue)) queues.set(queue, pLimit(1));
    await queues.get(queue)!(async () => {
      signal.throwIfAborted();
      for (let wait; (wait = await this.update((state, now) => this.claim(state, now))) > 0;) {
        await sleep(Math.min(wait, 1000), undefined, { signal });
      }
    });
  }

  /** Stops all requests, for as long as the API asked, or else for longer each time. */
  pause(status: number, retryAfterMs: number | undefined): Promise<RetryableError> {
    return this.update((state, now) => {
      // Requests that were already on their way say nothing new.
      if (now >= state.pausedUntil) {
        const isRepeat = now < state.pausedUntil + state.pauseMs + 2 * this.intervalMs;
        state.pauseMs = isRepeat
          ? Math.min(Math.max(2 * state.pauseMs, FIRST_PAUSE_MS), LONGEST_PAUSE_MS)
          : FIRST_PAUSE_MS;
      }
      // A date in the past shows only that the two clocks differ.
      const isUsable = retryAfterMs !== undefined && retryAfterMs >= 0;
      const pauseMs = isUsable ? Math.min(retryAfterMs, LONGEST_ASKED_MS) : state.pauseMs;
      state.pausedUntil = Math.max(state.pausedUntil, now + pauseMs);
      state.pausedBy = status;
      return pausedFault(state, now);
    });
  }

  /** Takes the slot and returns 0, or returns how long to wait for it. */
  private claim(state: State, now: number): number {
    if (state.pausedUntil - now > SHORT_PAUSE_MS) throw pausedFault(state, now);
    if (this.purpose === 'items') state.itemsAt = now;
    else if (Math.abs(now - state.itemsAt) < ITEMS_FIRST_MS) {
      throw new RetryableError('Another run is fetching items, which go before users', ITEMS_FIRST_MS);
    }
    // The clock may have been set back.
    state.last = Math.min(state.last, now);
    const due = Math.max(state.last + this.intervalMs, state.pausedUntil);
    if (due > now) return due - now;
    state.last = Math.max(due, now - Math.min(CATCH_UP_MS, this.intervalMs / 4));
    return 0;
  }

  /** Nothing awaits between lock and release, so the lock is held for microseconds. */
  private async update<T>(change: (state: State, now: number) => T): Promise<T> {
    const lock = await takeLock(this.path, { waitMs: 5000 });
    if (!lock) throw new RetryableError(`A stopped process holds ${this.path}`);
    try {
      const state: State = {
        ...FRESH,
        ...(JSON.parse(readFileSync(lock.fd, 'utf8') || '{}') as Partial<State>),
      };
      const result = change(state, Date.now());
      // One write of a fixed length, so that no kill leaves half a state.
      writeSync(lock.fd, JSON.stringify(state).padEnd(STATE_BYTES), 0);
      return result;
    } finally {
      lock.release();
    }
  }
}

function pausedFault({ pausedBy, pausedUntil }: State, now: number): RetryableError {
  const until = isoTime(Math.ceil(pausedUntil / 1000) * 1000);
  // Checked again soon, because Temporal's timers and this clock part ways when a laptop sleeps.
  return new RetryableError(
    `The API answered ${pausedBy}, so all requests pause until ${until}`,
    Math.min(pausedUntil - now, 20_000),
  );
}
