import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { NativeConnection, Worker } from '@temporalio/worker';
import { activityNames } from '../../activities/index.js';
import { connectTo } from '../../cli/run/session.js';
import { PARTIAL_SIGNAL, RESUMED_SIGNAL, unitQueue } from '../../workflows/shared/protocol.js';
import { until, useCli } from '../support/cli.js';
import { quietRuntime, startServer } from '../worker/support.js';

const QUEUE = 'stubs';
const PAGE = 100;
const IN_FLIGHT = 32;

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const unitAt = (index, label = `${index}`) => ({ index, label });
const DONE = { tally: { units: 1, rows: 2 }, stagedBytes: 1 };

const planOf = (total, rest = {}) => ({
  id: 'plan',
  size: total,
  done: {},
  units: range(0, Math.min(PAGE, total)).map((index) => unitAt(index)),
  more: total > PAGE ? { id: 'list', count: total - PAGE } : undefined,
  threads: 2,
  ...rest,
});

describe('a workflow, with activities that do no work', () => {
  const cli = useCli();
  let server, client, connection, workers, stopped, steps;

  before(async () => {
    server = await startServer(cli.path('server'));
    quietRuntime();
    client = await connectTo({ address: server.address, namespace: 'default' });
    connection = await NativeConnection.connect({ address: server.address });
    const activities = Object.fromEntries(
      activityNames.map((name) => [name, async (...args) => steps[name](...args)]),
    );
    Object.assign(activities, { openRun: async () => {}, closeRun: async () => {} });
    const workflowBundle = { codePath: join(import.meta.dirname, '../../dist/workflow-bundle.js') };
    workers = await Promise.all([
      Worker.create({ connection, activities, taskQueue: QUEUE, workflowBundle }),
      ...['cpu', 'hn'].map((kind) =>
        Worker.create({
          connection,
          activities,
          taskQueue: unitQueue(QUEUE, kind),
          maxHeartbeatThrottleInterval: 1000,
        }),
      ),
    ]);
    stopped = Promise.all(workers.map((worker) => worker.run()));
  });

  after(async () => {
    for (const worker of workers) worker.shutdown();
    await stopped;
    await Promise.all([connection.close(), client.connection.close()]);
    await server.stop();
  });

  const start = (name, input) =>
    client.workflow.start(name, { taskQueue: QUEUE, workflowId: randomUUID(), args: [input] });

  /** Starts a load of `total` units, whose result is its tally. */
  function startLoad(total, overrides) {
    steps = {
      planFiles: () => planOf(total),
      listUnits: (_list, from) =>
        range(PAGE + from, Math.min(total, 2 * PAGE + from)).map((index) => unitAt(index)),
      parseRevisions: () => DONE,
      confirmBoundaries: (plan) => planOf(0, { id: plan }),
      publishPartition: () => ({ tally: {} }),
      clearStaged() {},
      finishRevisions: (_publication, tally) => tally,
      ...overrides,
    };
    return start('wikiParse', { input: ['/unread'] });
  }

  const detailsOf = async (handle) => (await handle.query('__temporal_workflow_metadata')).currentDetails;

  it('shows what a long unit has done so far, and counts it once when it ends', async () => {
    let end;
    const handle = await startLoad(1, { parseRevisions: () => new Promise((resolve) => (end = resolve)) });
    await until('the unit runs', () => end);
    await handle.signal(PARTIAL_SIGNAL, 0, { rows: 1 });
    const { stage, finished } = await handle.query('progress');
    assert.deepEqual([stage.rows, finished.rows], [1, 0]);
    end(DONE);
    assert.equal((await handle.result()).rows, 2);
    assert.equal((await handle.query('progress')).stage.rows, 2);
  });

  const failsWith = (handle, message) =>
    assert.rejects(handle.result(), ({ cause }) => assert.match(cause.message, message) ?? true);

  /** The events of each run in a chain of continuations. */
  async function historiesOf({ workflowId, firstExecutionRunId }) {
    const histories = [];
    for (let runId = firstExecutionRunId; runId;) {
      const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
      histories.push(events);
      runId = events.at(-1).workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
    }
    return histories;
  }

  function mostUnitsAtOnce(events) {
    const open = new Set();
    let most = 0;
    for (const event of events) {
      if (event.activityTaskScheduledEventAttributes?.activityType.name === 'parseRevisions')
        open.add(`${event.eventId}`);
      open.delete(`${event.activityTaskCompletedEventAttributes?.scheduledEventId}`);
      most = Math.max(most, open.size);
    }
    return most;
  }

  it('runs each unit of a long plan once, a bounded number at a time, in short histories @slow', async () => {
    const total = 850;
    const [ran, early] = [[], []];
    let [plans, publications, partitions] = [0, 0, 0];
    const handle = await startLoad(total, {
      planFiles: () => planOf(total, { id: `plan ${++plans}`, publishAfter: { stagedBytes: 100 } }),
      parseRevisions: (_plan, { index }) => ran.push(index) && DONE,
      confirmBoundariesSoFar(_plan, upTo, published) {
        early.push(...range(0, upTo).filter((index) => !ran.includes(index)));
        publications++;
        return { partitions: planOf(2), published: (published ?? 0) + 1 };
      },
      confirmBoundaries: (plan, published) => planOf(3, { id: `${plan} after ${published}` }),
      publishPartition: () => (partitions++, { tally: {} }),
      finishRevisions: (publication, { units, rows }) => ({ publication, units, rows }),
    });
    assert.deepEqual(await handle.result(), {
      publication: `plan 1 after ${publications}`,
      units: total,
      rows: 2 * total,
    });
    assert.equal(partitions, 2 * publications + 3);
    assert.deepEqual(
      ran.toSorted((a, b) => a - b),
      range(0, total),
    );
    assert.ok(publications > 0 && publications <= 8);
    assert.deepEqual(early, [], 'publish was told that these were done');

    const histories = await historiesOf(handle);
    assert.ok(histories.length > 1, 'it never continued as new');
    for (const events of histories) assert.ok(events.length < 3000, `${events.length} events`);
    assert.equal(Math.max(...histories.map(mostUnitsAtOnce)), IN_FLIGHT);
  });

  it('runs what a unit leaves for others', async () => {
    const ran = [];
    const handle = await startLoad(2, {
      parseRevisions(_plan, { index, label }) {
        ran.push(label);
        return {
          ...DONE,
          rest: label.length < 3 ? [unitAt(index, `${label}a`), unitAt(index, `${label}b`)] : [],
        };
      },
    });
    assert.equal((await handle.result()).units, 14);
    assert.equal(ran.sort().join(' '), '0 0a 0aa 0ab 0b 0ba 0bb 1 1a 1aa 1ab 1b 1ba 1bb');
  });

  it('finishes a plan whose units are all done already', async () => {
    const handle = await startLoad(0, {
      planFiles: () => planOf(0, { done: { units: 5, reused: 5 } }),
    });
    const { units, reused } = await handle.result();
    assert.deepEqual({ units, reused }, { units: 5, reused: 5 });
  });

  it('counts a unit as reused if it was done before a resume, even where its result comes after', async () => {
    let resume;
    const resumed = new Promise((resolve) => (resume = resolve));
    let started = 0;
    const handle = await startLoad(3, {
      async parseRevisions(_plan, { index }) {
        started++;
        await resumed;
        return { ...DONE, doneMs: [10, 20, 40][index] };
      },
    });
    await until('the units run', () => started >= 3);
    await handle.signal(RESUMED_SIGNAL, 30);
    resume();
    const { units, reused } = await handle.result();
    assert.deepEqual({ units, reused }, { units: 3, reused: 2 });
  });

  it('cancels the running units when one fails, and starts no more', async () => {
    const [started, cancelled] = [new Set(), new Set()];
    const handle = await startLoad(PAGE, {
      async parseRevisions(_plan, { index }) {
        const context = Context.current();
        started.add(index);
        await until('the unit can end', () => {
          context.heartbeat();
          return index === 0 ? started.size === IN_FLIGHT : context.cancellationSignal.aborted;
        });
        if (index === 0) throw ApplicationFailure.nonRetryable('Unit 0 is damaged', 'UserError');
        cancelled.add(index);
        return context.cancelled;
      },
    });
    await failsWith(handle, /^Unit 0 is damaged$/);
    await until('the others are cancelled', () => cancelled.size === IN_FLIGHT - 1);
    assert.equal(started.size, IN_FLIGHT);
    assert.match(await detailsOf(handle), /, failed\n[^]*\nUnit 0 is damaged$/);
  });

  it('shows no time left once it is cancelled', async () => {
    let end;
    const handle = await startLoad(3, {
      parseRevisions: (_plan, { index }) =>
        index > 0 ? { tally: { size: 1 } } : new Promise((resolve) => (end = resolve)),
    });
    await until('it expects an end', async () => end && /left/.test(await detailsOf(handle)));
    await handle.cancel();
    await assert.rejects(handle.result());
    end(DONE);
    assert.match(await detailsOf(handle), /0 rows, cancelled\n/);
    assert.equal((await handle.query('progress')).stage.phase, 'cancelled');
  });

  it("shows a finished analysis's answer, with users' text as text", async () => {
    steps = {
      planPostAnalysis: () => ({ id: 'plan', findMentions: planOf(0) }),
      rankPostsAndUsers: () => ({
        topPosts: [{ id: 1, score: 1200, title: '<b>[a](b)' }],
        topUsers: [{ ownerUserId: 7, totalScore: 5 }],
        mentions: { term: 'java', users: 1 },
      }),
    };
    const handle = await start('soAnalyze', {});
    await handle.result();
    const details = await detailsOf(handle);
    for (const line of ['- score 1,200: \\<b\\>\\[a\\](b)', '- score 5: user 7', '1 user mentioned java.'])
      assert.ok(details.split('\n').includes(line), details);
  });

  it('walks each window back by its cursor, shares out a long one, and sets no timers', async () => {
    const asked = [];
    let end;
    steps = {
      planBackfill: () => planOf(1000, { more: undefined, units: [{ ...unitAt(0), from: 1000, to: 1999 }] }),
      async fetchItems(_plan, { from, to }) {
        asked.push([from, to]);
        if (to === 1799) await new Promise((resolve) => (end = resolve));
        // At this density the 900 seconds after the first request hold three times five pages.
        return { tally: { rows: 1, bytes: 99 }, cursor: to - 100, pagesPerSecondOfHistory: 0.017 };
      },
      finishItems: (_plan, tally) => tally,
    };
    const handle = await start('hnBackfill', { apiUrl: 'http://127.0.0.1:9' });
    await until('one window is left', async () => (await handle.query('progress')).stage.rows === 8 && end);
    assert.match(await detailsOf(handle), /\n8 items, complete back to 1970-01-01\n/);
    end();
    await handle.result();
    assert.deepEqual(
      asked.sort((a, b) => b[1] - a[1]),
      [
        [1000, 1999],
        ...[1600, 1300, 1000].flatMap((from) => [299, 199, 99].map((length) => [from, from + length])),
      ],
    );
    const { events } = await handle.fetchHistory();
    assert.ok(!events.some((event) => event.timerStartedEventAttributes));
  });

  for (const changes of [2, 3]) {
    it(`${changes < 3 ? 'plans again and counts afresh' : 'gives up'} when the input changes ${changes} times`, async () => {
      let plans = 0;
      const handle = await startLoad(3, {
        planFiles: () => planOf(3, { id: `${++plans}` }),
        finishRevisions(plan, { units }) {
          if (plans <= changes) throw ApplicationFailure.nonRetryable('It keeps changing', 'InputChanged');
          return { plan, units };
        },
      });
      if (changes < 3) assert.deepEqual(await handle.result(), { plan: '3', units: 3 });
      else await failsWith(handle, /keeps changing/);
      assert.equal(plans, 3);
    });
  }

  it('fails clearly on wrong input from outside the CLI', async () => {
    await failsWith(
      await start('wikiParse', { input: 'dump.bz2' }),
      /^Wrong input for wikiParse:[^]*at input/,
    );
    await failsWith(await start('soAnalyze', { tpo: 3 }), /^Wrong input for soAnalyze:[^]*"tpo"/);
    await failsWith(await start('pipeline', undefined), /^Wrong input for pipeline:[^]*--sample or --config/);
  });
});
