import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { NativeConnection, Worker } from '@temporalio/worker';
import { connectTo } from '../../cli/run/session.js';
import { PARTIAL_SIGNAL, RESUMED_SIGNAL, unitQueue } from '../../workflows/shared/protocol.js';
import { until, useCli } from '../support/cli.js';
import { quietRuntime, startServer } from '../worker/support.js';

const QUEUE = 'stubs';
const PAGE = 100;
const IN_FLIGHT = 32;

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const unitAt = (index, label = `${index}`) => ({ index, label });
const DONE = { tally: { units: 1, rows: 2 } };

describe('the shared loop', () => {
  const cli = useCli();
  let server, client, connection, workers, stopped, steps;

  before(async () => {
    server = await startServer(cli.path('server'));
    quietRuntime();
    client = await connectTo({ address: server.address, namespace: 'default' });
    connection = await NativeConnection.connect({ address: server.address });
    const activities = Object.fromEntries(
      ['plan', 'list', 'run', 'publish', 'finish'].map((step) => [
        `wikiParse.${step}`,
        async (...args) => steps[step](...args),
      ]),
    );
    Object.assign(activities, { openRun: async () => {}, closeRun: async () => {} });
    const workflowBundle = { codePath: join(import.meta.dirname, '../../dist/workflow-bundle.js') };
    workers = await Promise.all([
      Worker.create({ connection, activities, taskQueue: QUEUE, workflowBundle }),
      Worker.create({
        connection,
        activities,
        taskQueue: unitQueue(QUEUE, 'cpu'),
        maxHeartbeatThrottleInterval: 1000,
      }),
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

  /** Starts a stage of `total` units, whose result is its tally. */
  function startStage(total, overrides) {
    steps = {
      plan: () => ({ id: 'plan', size: total }),
      list(_plan, from) {
        const next = Math.min(total, from + PAGE);
        return {
          units: range(from, next).map((index) => unitAt(index)),
          tally: {},
          next,
          last: next === total,
        };
      },
      run: () => DONE,
      publish: () => null,
      finish: (_plan, tally) => tally,
      ...overrides,
    };
    return start('wikiParse', { input: ['/unread'] });
  }

  it('shows what a long unit has done so far, and counts it once when it ends', async () => {
    let end;
    const handle = await startStage(1, { run: () => new Promise((resolve) => (end = resolve)) });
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
      if (event.activityTaskScheduledEventAttributes?.activityType.name === 'wikiParse.run')
        open.add(`${event.eventId}`);
      open.delete(`${event.activityTaskCompletedEventAttributes?.scheduledEventId}`);
      most = Math.max(most, open.size);
    }
    return most;
  }

  it('runs each unit of a long plan once, a bounded number at a time, in short histories @slow', async () => {
    const total = 850;
    const [ran, early] = [[], []];
    let [plans, rounds] = [0, 0];
    const handle = await startStage(total, {
      plan: () => ({ id: `plan ${++plans}`, size: total }),
      run: (_plan, { index }) => ran.push(index) && DONE,
      publish(_plan, upTo, cursor) {
        early.push(...range(0, upTo).filter((index) => !ran.includes(index)));
        rounds++;
        return (cursor ?? 0) + 1;
      },
      finish: (plan, { units, rows }, cursor) => ({ plan, units, rows, cursor }),
    });
    assert.deepEqual(await handle.result(), {
      plan: 'plan 1',
      units: total,
      rows: 2 * total,
      cursor: rounds,
    });
    assert.deepEqual(
      ran.toSorted((a, b) => a - b),
      range(0, total),
    );
    assert.ok(rounds > 0);
    assert.deepEqual(early, [], 'publish was told that these were done');

    const histories = await historiesOf(handle);
    assert.ok(histories.length > 1, 'it never continued as new');
    for (const events of histories) assert.ok(events.length < 3000, `${events.length} events`);
    assert.equal(Math.max(...histories.map(mostUnitsAtOnce)), IN_FLIGHT);
  });

  it('runs what a unit leaves for others', async () => {
    const ran = [];
    const handle = await startStage(2, {
      run(_plan, { index, label }) {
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
    const handle = await startStage(0, {
      list: () => ({ units: [], tally: { units: 5, reused: 5 }, next: 5, last: true }),
    });
    const { units, reused } = await handle.result();
    assert.deepEqual({ units, reused }, { units: 5, reused: 5 });
  });

  it('counts a unit as reused if it was done before a resume, even where its result comes after', async () => {
    let resume;
    const resumed = new Promise((resolve) => (resume = resolve));
    let started = 0;
    const handle = await startStage(3, {
      async run(_plan, { index }) {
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
    const handle = await startStage(PAGE, {
      async run(_plan, { index }) {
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
  });

  for (const changes of [2, 3]) {
    it(`${changes < 3 ? 'plans again and counts afresh' : 'gives up'} when the input changes ${changes} times`, async () => {
      let plans = 0;
      const handle = await startStage(3, {
        plan: () => ({ id: `${++plans}`, size: 3 }),
        finish(plan, { units }) {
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
