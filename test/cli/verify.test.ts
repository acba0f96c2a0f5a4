import assert from 'node:assert/strict';
import { existsSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertFails, jsonOf, useCli } from '../support/cli.js';
import { compress, postsCsv } from './support.js';

describe('verify on the command line @slow', () => {
  const cli = useCli();
  const lake = ['--data-path', 'my lake'];
  const PARTITION = 'so/posts/beer/0000000000-0000499999.parquet';

  it('does not take a wrong path for an empty, sound lake', async () => {
    assertFails(await cli.workflow('verify', '--data-path', 'nowhere'), 1, /There is no lake/);
    assert.ok(!existsSync(cli.path('nowhere')));
  });

  it('runs last in a pipeline, fails on damage, and prints commands that a shell can run', async () => {
    writeFileSync(cli.path('posts.bz2'), compress(postsCsv(50)));
    const config = { soEtl: { input: ['posts.bz2'], site: 'beer' }, verify: { deep: true } };
    writeFileSync(cli.path('config.json'), JSON.stringify(config));
    const { verify, tfidf } = jsonOf(
      await cli.workflow('pipeline', '--config', 'config.json', '--json', ...lake),
    );
    assert.deepEqual(
      [verify.problems, verify.checked.reread, verify.checked.rows],
      [[], 1, 50 + tfidf.counts.rows],
    );

    truncateSync(cli.path('my lake', PARTITION), 100);
    const failed = await cli.workflow('verify', '--json', ...lake);
    assert.equal(failed.status, 1, failed.stderr);
    const { problems, rebuild } = JSON.parse(failed.stdout);
    assert.deepEqual(
      problems.map(({ path }) => path),
      [PARTITION],
    );

    // The temporary working folder is no clone, where npx would find these programs.
    const npx = `npx() { bin=$1; shift; "$NODE" "$BIN/$bin.js" "$@"; }`;
    const env = { NODE: process.execPath, BIN: join(import.meta.dirname, '../../bin') };
    const mended = await cli.launch('sh', ['-ec', [npx, ...rebuild].join('\n')], env).ended;
    assert.equal(mended.status, 0, mended.stderr);
    assert.match(mended.stdout, /Moved to .*_damaged.*\nso\/posts: 50 read = 50 written/);

    const after = await cli.workflow('verify', ...lake);
    assert.equal(after.status, 0, after.stderr);
    assert.match(after.stdout, /^Checked \d+ files .*\nNo problems\n$/);
  });
});
