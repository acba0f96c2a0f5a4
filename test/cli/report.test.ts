import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { assertFails, jsonOf, useCli } from '../support/cli.js';
import { snapText } from './support.js';

describe('start-workflow report @slow', () => {
  const cli = useCli();
  const read = (...path) => readFileSync(cli.path(...path), 'utf8');

  it('ends the sample, which prints its path, and says at the top that the data is synthetic', async () => {
    const { status, stdout, stderr } = await cli.workflow('pipeline', '--sample');
    assert.equal(status, 0, stderr);
    assert.ok(stdout.includes(`\nReport: ${cli.path('data', 'sample', 'report.html')}\n`));
    const page = read('data/sample/report.html');
    assert.match(page, /<header>\s*<p class="synthetic">/);
    assert.doesNotMatch(page, /class="(missing|none)"|news\.ycombinator\.com\/item/);
    assert.ok(!page.includes(cli.path()));
  });

  it('does no unit again on the unchanged lake, and copies the file for --out', async () => {
    const args = ['report', '--data-path', 'data/sample', '--out', 'talk/figures.html', '--json'];
    const { path, units } = jsonOf(await cli.workflow(...args));
    assert.equal(path, cli.path('data', 'sample', 'report.html'));
    assert.ok(units.total > 0 && units.reused === units.total);
    assert.equal(read('talk/figures.html'), read('data/sample/report.html'));
  });

  it('is written when a branch of the pipeline fails', async () => {
    writeFileSync(cli.path('history.txt'), snapText(100));
    const config = { soEtl: { input: 'none.csv' }, wikiParse: { input: 'history.txt' } };
    writeFileSync(cli.path('job.json'), JSON.stringify(config));
    const ended = await cli.workflow('pipeline', '--config', 'job.json', '--data-path', 'part');
    assertFails(ended, 1, /soEtl failed/, /report of what the lake holds: .*part\/report\.html/);
    assert.match(read('part/report.html'), /most revised article[^]*npx start-workflow soEtl --input/);
  });

  it('creates no lake', async () => {
    assertFails(await cli.workflow('report', '--data-path', 'typo'), 1, /There is no lake/);
    assert.ok(!existsSync(cli.path('typo')));
  });
});
