import assert from 'node:assert/strict';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { Lake } from '../../activities/lake/lake.js';
import { configuredCluster } from '../../worker/cluster.js';
import { HN_ITEMS, postsCsv, startHeldApi } from '../cli/support.js';
import { assertFails, jsonOf, useCli } from '../support/cli.js';
import { startServer } from './support.js';

describe("a user's own cluster", () => {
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
