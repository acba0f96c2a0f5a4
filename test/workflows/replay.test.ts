import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ApplicationFailure } from '@temporalio/common';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { NativeConnection, Worker } from '@temporalio/worker';
import { stages } from '../../activities/stages.js';
import { connectTo } from '../../cli/run/session.js';
import { RESUMED_SIGNAL, unitQueue, WORKFLOW_VERSION } from '../../workflows/shared/protocol.js';
import { useCli } from '../support/cli.js';
import { quietRuntime, startServer } from '../worker/support.js';

const HISTORIES = join(import.meta.dirname, 'histories');
const CURRENT = join(HISTORIES, `v${WORKFLOW_VERSION}`);
const workflowBundle = { codePath: join(import.meta.dirname, '../../dist/workflow-bundle.js') };

/** Steps that do no work, but take the loop through a changed input, a prelude, pages, a rest and a publish. */
function stubActivities() {
  const activities = {
    openRun: async () => {},
    closeRun: async () => {},
    listCollections: async () => ['a', 'b'],
    prepareSample: async () => ({
      hnBackfill: {},
      hnSync: {},
      hnUsers: {},
      soEtl: { input: ['/in'] },
      wikiParse: { input: ['/in'] },
      verify: {},
    }),
  };
  for (const name of Object.keys(stages)) {
    let plans = 0;
    const size = name === 'wikiParse' ? 20 : 1;
    Object.assign(activities, {
      [`${name}.plan`]: async ({ site }) => {
        if (site === 'wrong') throw ApplicationFailure.nonRetryable('Wrong input', 'UserError');
        if (name === 'wikiParse' && ++plans === 1)
          throw ApplicationFailure.nonRetryable('Changed', 'InputChanged');
        return { id: 'plan', size: 2 * size, isPrelude: plans === 2, step: 'sizing' };
      },
      [`${name}.list`]: async (_plan, from) => ({
        units: Array.from({ length: size }, (_, i) => ({ index: from + i, label: 'whole' })),
        tally: {},
        next: from + size,
        last: from > 0,
      }),
      [`${name}.run`]: async (_plan, { index, label }) => ({
        tally: { units: 1, size: 1 },
        rest: index === 0 && label === 'whole' ? [{ index, label: 'rest' }] : [],
        doneMs: 1,
      }),
      [`${name}.publish`]: async () => null,
      [`${name}.finish`]: async () => ({ written: 1 }),
    });
  }
  return activities;
}

async function record(folder) {
  const server = await startServer(folder);
  const client = await connectTo({ address: server.address, namespace: 'default' });
  const connection = await NativeConnection.connect({ address: server.address });
  const shared = { connection, activities: stubActivities(), identity: 'recorder' };
  const workers = await Promise.all([
    Worker.create({ ...shared, taskQueue: 'recorded', workflowBundle }),
    ...['cpu', 'hn'].map((kind) => Worker.create({ ...shared, taskQueue: unitQueue('recorded', kind) })),
  ]);
  const stopped = Promise.all(workers.map((worker) => worker.run()));
  const start = (name, workflowId, input) =>
    client.workflow.start(name, { workflowId, taskQueue: 'recorded', args: [input] });
  const pipeline = await start('pipeline', 'pipeline', { sample: true });
  await pipeline.signal(RESUMED_SIGNAL, 2);
  await pipeline.result();
  await assert.rejects((await start('soAnalyze', 'failed', { site: 'wrong' })).result());

  rmSync(HISTORIES, { recursive: true, force: true });
  mkdirSync(CURRENT, { recursive: true });
  for (const id of ['pipeline', 'pipeline/wikiParse', 'pipeline/hnUsers', 'failed']) {
    const history = JSON.parse(historyToJSON(await client.workflow.getHandle(id).fetchHistory()));
    const text = JSON.stringify({ id, history }, (key, value) =>
      /^(identity|stackTrace|name)$/.test(key) && /[@/]|^recorder-/.test(value) ? '' : value,
    );
    writeFileSync(join(CURRENT, `${id.replace('/', '-')}.json.gz`), gzipSync(text));
  }
  for (const worker of workers) worker.shutdown();
  await stopped;
  await Promise.all([connection.close(), client.connection.close()]);
  await server.stop();
}

describe('the workflow version', () => {
  const cli = useCli();
  before(async () => {
    quietRuntime();
    if (process.env.RECORD_HISTORIES) await record(cli.path('server'));
  });

  it('has histories of its own, which the workflows still replay', async () => {
    const advice = 'Open runs would break. Raise WORKFLOW_VERSION, then: npm run record-histories';
    assert.deepEqual(readdirSync(HISTORIES), [`v${WORKFLOW_VERSION}`], advice);
    const histories = readdirSync(CURRENT).map((name) =>
      JSON.parse(gunzipSync(readFileSync(join(CURRENT, name)))),
    );
    const errors = [];
    const replays = Worker.runReplayHistories(
      { workflowBundle },
      histories.map(({ id, history }) => ({ workflowId: id, history })),
    );
    for await (const { error } of replays) errors.push(error?.message);
    assert.deepEqual(errors, Array(4).fill(undefined), `${advice}\n${errors.join('\n')}`);
  });
});
