import assert from 'node:assert/strict';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { Client } from '@temporalio/client';
import { connectTo } from '../../cli/run/session.js';
import { Lake } from '../../lib/lake/lake.js';
import { saveSchedule } from '../../lib/lake/runs/schedules.js';
import { configuredCluster } from '../../worker/client/cluster.js';
import { isRunning, startRun } from '../../worker/client/runs.js';
import { scheduleHandle, syncSchedule } from '../../worker/client/schedules.js';
import { HN_ITEMS, postsCsv, startHeldApi } from '../cli/support.js';
import { assertFails, jsonOf, until, useCli } from '../support/cli.js';
import { startServer } from './support.js';

const KEYWORD_LIST = 7;

describe("a user's own cluster @slow", () => {
  const cli = useCli();
  let server, api, flags;
  before(async () => {
    [server, api] = await Promise.all([startServer(cli.path('server')), startHeldApi()]);
    flags = ['--address', server.address, '--data-path', 'lake'];
    writeFileSync(cli.path('posts.csv'), postsCsv(50));
  });
  after(() => Promise.all([server.stop(), api.close()]));

  it('runs workflows on the workers that the command asks for', async () => {
    const loading = cli.start('start-workflow', ['soEtl', '--input', 'posts.csv', ...flags, '--json']);
    await loading.says(RegExp(`Temporal: the cluster at ${server.address}`));
    const [, suggested] = await loading.says(/No worker serves this lake.*\n +npx threadmill (.*)\n/);
    const workers = [cli.start('threadmill', suggested.split(' '))];
    assert.equal(jsonOf(await loading.ended).written, 50);

    const env = { TEMPORAL_ADDRESS: server.address };
    const fetching = cli.start('start-workflow', [...api.args, '--data-path', 'lake', '--json'], env);
    const [, forHn] = await fetching.says(/No worker makes Hacker News requests.*\n +npx threadmill (.*)\n/);
    workers.push(cli.start('threadmill', forHn.split(' ')));
    assert.equal(jsonOf(await fetching.ended).written, HN_ITEMS);
    assert.ok(!existsSync(cli.path('lake', '_temporal')), 'a server was started');

    for (const { child } of workers) child.kill('SIGINT');
    for (const { ended } of workers) assert.equal((await ended).signal, 'SIGINT');
  });

  it("gets no work from a worker whose folder is only a copy of the run's lake", async () => {
    const on = (folder) => ['--address', server.address, '--data-path', folder];
    Lake.openOrCreate(cli.path('original'));
    cpSync(cli.path('original'), cli.path('copy'), { recursive: true });
    const workers = [cli.start('threadmill', ['worker', ...on('copy')])];
    const loading = cli.start('start-workflow', [
      'soEtl',
      '--input',
      'posts.csv',
      ...on('original'),
      '--json',
    ]);
    await loading.says(/refuses the work: its folder \S+copy is not this run's lake/);
    workers.push(cli.start('threadmill', ['worker', ...on('original')]));
    assert.equal(jsonOf(await loading.ended).written, 50);
    assert.deepEqual(
      ['original', 'copy'].map((folder) => existsSync(cli.path(folder, 'so'))),
      [true, false],
    );
    for (const { child } of workers) child.kill('SIGKILL');
  });

  it('is reached in the recorded namespace, also by a second try at cancelling', async () => {
    const { address } = server;
    const { connection } = await connectTo({ address, namespace: 'default' });
    await connection.workflowService.registerNamespace({
      namespace: 'other',
      workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
    });
    await connection.close();
    const client = await until('the namespace is there', () =>
      connectTo({ address, namespace: 'other' }).catch(() => undefined),
    );
    await until('it takes calls', () =>
      client.schedule
        .getHandle('none')
        .describe()
        .catch(({ name }) => name === 'ScheduleNotFoundError'),
    );
    const on = ['--data-path', 'named'];
    const load = [
      'soEtl',
      '--input',
      'posts.csv',
      '--address',
      address,
      '--namespace',
      'other',
      ...on,
      '--json',
    ];
    const { workflowId } = jsonOf(await cli.workflow(...load, '--detach'));
    assertFails(await cli.threadmill('cancel', '--tls', ...on), 1, /Cannot reach/);
    assert.equal(jsonOf(await cli.threadmill('status', '--json', ...on)).runs[0].state, 'running');
    assert.match((await cli.threadmill('cancel', ...on)).stdout, /Stopped/);
    assert.equal(await isRunning(client, workflowId), false);

    jsonOf(await cli.threadmill('schedule', 'add', ...load, '--cron', '0 3 29 2 *'));
    await cli.threadmill('schedule', 'remove', 'soEtl', ...on);
    await assert.rejects(scheduleHandle(client, Lake.open(cli.path('named')), 'soEtl').describe(), {
      name: 'ScheduleNotFoundError',
    });
    await client.connection.close();
  });

  it("ends a scheduled run that waits on another version's queue, and no other", async () => {
    const on = ['--address', server.address, '--data-path', 'upgraded', '--json'];
    jsonOf(await cli.threadmill('schedule', 'add', 'soAnalyze', '--cron', '0 3 29 2 *', ...on));
    const lake = Lake.open(cli.path('upgraded'));
    const client = await connectTo({ address: server.address, namespace: 'default' });
    const handle = scheduleHandle(client, lake, 'soAnalyze');
    async function survivesSync() {
      await handle.trigger('SKIP');
      const { workflow } = await until(
        'it runs',
        async () => (await handle.describe()).info.runningActions[0],
      );
      await syncSchedule(client, lake, 'soAnalyze');
      return isRunning(client, workflow.workflowId);
    }
    await handle.update((known) => ({ ...known, action: { ...known.action, taskQueue: 'old', memo: {} } }));
    assert.equal(await survivesSync(), false);
    await until(
      'the schedule is free',
      async () => (await handle.describe()).info.runningActions.length === 0,
    );
    assert.equal(await survivesSync(), true);
    await client.connection.close();
  });

  it('gives runs and schedules those search attributes that the namespace has', async () => {
    const { address } = server;
    const { connection } = await connectTo({ address, namespace: 'default' });
    const lake = Lake.openOrCreate(cli.path('searched'));
    const request = { name: 'soAnalyze', input: { site: 'beer' } } as const;
    for (const [namespace, expected] of Object.entries({
      bare: {},
      partly: { ThreadmillCollection: ['beer'] },
    })) {
      await connection.workflowService.registerNamespace({
        namespace,
        workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
      });
      const client = new Client({ connection, namespace });
      const schedule = scheduleHandle(client, lake, namespace);
      await until('it takes calls', () =>
        schedule.describe().catch(({ name }) => name === 'ScheduleNotFoundError'),
      );
      for (const name of Object.keys(expected))
        await connection.operatorService.addSearchAttributes({
          namespace,
          searchAttributes: { [name]: KEYWORD_LIST },
        });
      const ours = ({ searchAttributes }) =>
        Object.fromEntries(
          Object.entries(searchAttributes).filter(([name]) => name.startsWith('Threadmill')),
        );

      assert.equal(await startRun({ client, cluster: address }, lake, namespace, request), true);
      assert.deepEqual(ours(await client.workflow.getHandle(namespace).describe()), expected);
      await saveSchedule(lake, { ...request, id: namespace, cron: '0 3 29 2 *', state: 'active' });
      await syncSchedule(client, lake, namespace);
      assert.deepEqual(ours((await schedule.describe()).action), expected);
    }
    await connection.close();
  });

  it('is refused where it lacks the namespace', async () => {
    const ended = await cli.workflow('soEtl', '--input', 'posts.csv', ...flags, '--namespace', 'none');
    assertFails(ended, 1, /Cannot reach the Temporal namespace "none"/);
  });

  it("is named by the flags, else by Temporal's variables", () => {
    const env = { TEMPORAL_ADDRESS: 'a.invalid:1', TEMPORAL_NAMESPACE: 'a' };
    const plain = { apiKey: undefined, tls: false };
    assert.equal(configuredCluster({}, {}), undefined);
    assert.deepEqual(configuredCluster({}, env), { address: 'a.invalid:1', namespace: 'a', ...plain });
    const given = { address: 'b.invalid:1', namespace: 'b' };
    assert.deepEqual(configuredCluster(given, env), { ...given, ...plain });
    assert.ok(configuredCluster(given, { TEMPORAL_API_KEY: 'key' }).tls, 'a key would travel in the clear');
  });
});
