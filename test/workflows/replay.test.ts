import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ApplicationFailure } from '@temporalio/common';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { NativeConnection, Worker } from '@temporalio/worker';
import { activityNames } from '../../activities/index.js';
import { connectTo } from '../../cli/run/session.js';
import { RESUMED_SIGNAL, unitQueue, WORKFLOW_VERSION } from '../../workflows/shared/protocol.js';
import { useCli } from '../support/cli.js';
import { quietRuntime, startServer } from '../worker/support.js';

const HISTORIES = join(import.meta.dirname, 'histories');
const CURRENT = join(HISTORIES, `v${WORKFLOW_VERSION}`);
const workflowBundle = { codePath: join(import.meta.dirname, '../../dist/workflow-bundle.js') };

const unitAt = (index) => ({ index, label: 'unit', from: 0, to: 999 });

const planOf = (rest = {}) => ({
  id: 'plan',
  size: 2,
  done: {},
  units: [unitAt(0), unitAt(1)],
  threads: 2,
  ...rest,
});

/** Activities that do no work, but take a load through a changed input, sizing, a second page and early publishing. */
function stubActivities() {
  const phases = 'findMentions readHistories gatherText countTerms countDocuments scoreTerms counts sections';
  const anyPlan = { ...planOf(), ...Object.fromEntries(phases.split(' ').map((name) => [name, planOf()])) };
  const anyResult = {
    tally: { units: 1, size: 1 },
    stagedBytes: 1,
    path: 'report.html',
    topPosts: [],
    topUsers: [],
    mentions: { term: 'term' },
    documents: [],
    counts: {},
    controversy: { articles: [] },
  };
  let plans = 0;
  return {
    ...Object.fromEntries(
      activityNames.map((name) => [name, async () => (/^plan/.test(name) ? anyPlan : anyResult)]),
    ),
    openRun: async () => {},
    closeRun: async () => {},
    listCollections: async () => ['a', 'b'],
    prepareSample: async () => ({
      hnBackfill: {},
      hnSync: {},
      hnUsers: {},
      soEtl: { input: ['/in'] },
      wikiParse: { input: ['/in', 'http://127.0.0.1:9/in'] },
      verify: {},
    }),
    async planFiles(source, { site }) {
      if (site === 'wrong') throw ApplicationFailure.nonRetryable('Wrong input', 'UserError');
      if (source === 'soEtl') return planOf();
      if (++plans === 1) throw ApplicationFailure.nonRetryable('Changed', 'InputChanged');
      return planOf({
        needsSizing: plans === 2,
        more: { id: 'list', count: 2 },
        publishAfter: { stagedBytes: 1 },
      });
    },
    listUnits: async () => [unitAt(2), unitAt(3)],
    confirmBoundariesSoFar: async () => ({ partitions: planOf(), published: {} }),
    confirmBoundaries: async () => planOf(),
    fetchItems: async (_plan, { to }) => ({ ...anyResult, cursor: to - 500, pagesPerSecondOfHistory: 0.02 }),
  };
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
  await assert.rejects((await start('soEtl', 'failed', { input: ['/in'], site: 'wrong' })).result());

  rmSync(HISTORIES, { recursive: true, force: true });
  mkdirSync(CURRENT, { recursive: true });
  for (const id of ['pipeline', 'pipeline/wikiParse', 'pipeline/hnBackfill', 'pipeline/tfidf/a', 'failed']) {
    const history = JSON.parse(historyToJSON(await client.workflow.getHandle(id).fetchHistory()));
    const text = JSON.stringify({ id, history }, (key, value) =>
      /^(identity|stackTrace|name)$/.test(key) && /[@/]|^recorder-/.test(value) ? '' : value,
    );
    writeFileSync(join(CURRENT, `${id.replaceAll('/', '-')}.json.gz`), gzipSync(text));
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
    assert.deepEqual(errors, Array(5).fill(undefined), `${advice}\n${errors.join('\n')}`);
  });
});
