import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useTemp } from './drive.js';

const ROOT = join(import.meta.dirname, '../..');

const SUITES = `
  import assert from 'node:assert/strict';
  import { need } from '${new URL('needs.ts', import.meta.url)}';
  import { describeSamples, sample } from '${new URL('samples.ts', import.meta.url)}';

  it('runs', () => assert.equal(need(process.execPath), process.execPath));
  it('runs a program', () => need('xz'));
  it('catches errors', () => assert.rejects(async () => need('7z'), /another error/));
  it('reads a sample', () => sample('a.csv'));
  describe('a block', () => {
    before(async () => need('bzip2'));
    describe('within', () => it('uses its hook', () => assert.fail()));
  });
  describeSamples('samples', () => it('are read', () => assert.fail()));
  describe('a long block', () => {
    before(() => assert.fail());
    it('waits @slow', () => assert.fail());
  });
`;

describe('npm test, on a machine that has only Node', () => {
  const temp = useTemp();

  it('shows what it cannot run as skipped, also in the second file of a parallel worker', () => {
    const folder = temp.folder();
    const files = ['a', 'b', 'c'].map((name) => join(folder, `${name}.mjs`));
    for (const file of files) writeFileSync(file, SUITES);
    const flags = ['--parallel', '--jobs=2', '--require=test/support/skip-slow.ts', '--reporter=json'];
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      ['node_modules/mocha/bin/mocha.js', ...flags, ...files],
      { cwd: ROOT, env: { PATH: folder }, encoding: 'utf8' },
    );
    assert.equal(status, 0, stdout + stderr);
    const { passes, pending } = JSON.parse(stdout);
    const skipped = [
      'runs a program (needs xz)',
      'catches errors (needs 7z)',
      'reads a sample (needs the sample a.csv)',
      'a block within uses its hook (needs bzip2)',
      'samples @slow (needs THREADMILL_SAMPLES) are read',
      'a long block waits @slow',
    ];
    assert.equal(passes.length, files.length);
    assert.deepEqual(pending.map(({ fullTitle }) => fullTitle).sort(), files.flatMap(() => skipped).sort());
  });
});
