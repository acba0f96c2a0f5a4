import { randomUUID } from 'node:crypto';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { catalog } from '../../activities/views.js';
import { query } from '../../lib/lake/db/query.js';
import { Lake } from '../../lib/lake/lake.js';

/** Call inside `describe`. Gives makers of new folders and lakes, all of which are removed after the block. */
export function useTemp() {
  let root;
  before(() => (root = realpathSync(mkdtempSync(join(tmpdir(), 'threadmill-')))));
  after(() => root && rmSync(root, { recursive: true, force: true }));
  const folder = () => mkdtempSync(join(root, 'test-'));
  return { folder, lake: (name = 'lake') => Lake.openOrCreate(join(folder(), name)) };
}

/** What the worker gives a step, with thread jobs run inline. Jobs and their results are copied, as between threads. */
export function stepContext(stage, lake, overrides = {}) {
  const { signal = new AbortController().signal } = overrides;
  const thread = { lake, checkCancelled: () => signal.throwIfAborted() };
  return {
    lake,
    runId: 'test',
    signal,
    requests: { count: 0 },
    report: () => {},
    inThread: async (job) => structuredClone(await stage.work(thread, structuredClone(job))),
    sampleApi: () => Promise.reject(new Error('This test has no sample API')),
    ...overrides,
  };
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

/**
 * Runs a stage as the workflow loop does, one step at a time and without Temporal, and gives its result.
 * - `around(name, call)` wraps each step, to repeat it, to fail or to act in between.
 * - `pick(queue)` gives the place in the queue of the unit to run next.
 * - `publishEvery` is the number of units between calls of `publish`.
 * - `context` replaces parts of the step context.
 */
export async function driveStage(stage, lake, input, options = {}) {
  const { around = (_name, call) => call(), pick = () => 0, publishEvery = 1 } = options;
  const context = { runId: randomUUID(), ...options.context };
  const step = (name, ...args) =>
    around(name, async () => asJson(await stage[name](stepContext(stage, lake, context), ...asJson(args))));
  const tally = { units: 0, reused: 0, size: 0, bytes: 0, rows: 0, rejected: 0, requests: 0 };
  const add = (more) => Object.entries(more).forEach(([name, value]) => (tally[name] += value));

  for (let prelude = []; ;) {
    const plan = await step('plan', input, ...prelude);
    prelude = [plan.id];
    let cursor = null;
    let done = 0;
    let page = { next: 0, last: false };
    while (!page.last) {
      page = await step('list', plan.id, page.next);
      add(page.tally);
      const queue = [...page.units];
      while (queue.length > 0) {
        const unit = await step('run', plan.id, queue.splice(pick(queue), 1)[0]);
        queue.unshift(...(unit.rest ?? []));
        add(unit.tally);
        const upTo = Math.min(page.next, ...queue.map(({ index }) => index));
        if (stage.publish && ++done % publishEvery === 0)
          cursor = await step('publish', plan.id, upTo, cursor);
      }
    }
    if (!plan.isPrelude) return step('finish', plan.id, tally, cursor);
    if (stage.publish) await step('publish', plan.id, page.next, cursor);
  }
}

/** A query's rows as objects, over the views of `threadmill query`. */
export const rows = (lake, sql) =>
  query(lake, catalog, sql, async ({ columns, batches }) => {
    const found = [];
    for await (const batch of batches)
      for (const row of batch) found.push(Object.fromEntries(columns.map((name, i) => [name, row[i]])));
    return found;
  });
