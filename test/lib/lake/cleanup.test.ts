import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stampOf } from '../../../lib/formats/file.js';
import { writeJson } from '../../../lib/lake/files.js';
import { loadPlan, savePlan } from '../../../lib/lake/runs/plans.js';
import { closeRun, openRun } from '../../../lib/lake/runs/runs.js';
import { postsCsv, startUntilMidRun } from '../../cli/support.js';
import { jsonOf, useCli } from '../../support/cli.js';
import { useTemp } from '../../support/drive.js';

describe('the end of a run', () => {
  const temp = useTemp();
  const open = (lake, id) => openRun(lake, { id, name: 'soEtl', input: {}, version: 1 });
  function age(path, days) {
    const then = new Date(Date.now() - days * 86_400_000);
    utimesSync(path, then, then);
  }

  it('removes the plans that no open run can have made', async () => {
    const lake = temp.lake();
    const old = await savePlan(lake, 'old');
    age(lake.path('_work/plans', `${old}.json`), 1);
    for (const id of ['long', 'short']) await open(lake, id);
    const needed = await savePlan(lake, 'needed');
    await closeRun(lake, 'short', { state: 'done' });
    assert.equal(loadPlan(lake, needed), 'needed');
    assert.throws(() => loadPlan(lake, old), { name: 'InputChanged' });
    await closeRun(lake, 'long', { state: 'done' });
    assert.deepEqual(readdirSync(lake.path('_work/plans')), []);
  });

  it('removes staged files whose input changed, or after 30 days, but none while a run is open', async () => {
    const [lake, inputs] = [temp.lake(), temp.folder()];
    const staged = lake.path('_work/staged/so/posts');
    const ages = { changed: 0, gone: 0, old: 31, usable: 29 };
    for (const [id, days] of Object.entries(ages)) {
      writeFileSync(join(inputs, id), id);
      await writeJson(lake.path('_receipts/so/posts', id, 'input.json'), stampOf(join(inputs, id)));
      await writeJson(join(staged, id, '0.rows'), id);
      age(join(staged, id), days);
    }
    writeFileSync(join(inputs, 'changed'), 'something else');
    rmSync(join(inputs, 'gone'));

    for (const id of ['first', 'last']) await open(lake, id);
    await closeRun(lake, 'first', { state: 'failed' });
    assert.deepEqual(readdirSync(staged).sort(), Object.keys(ages));
    await closeRun(lake, 'last', { state: 'failed' });
    assert.deepEqual(readdirSync(staged).sort(), ['gone', 'usable']);
  });

  describe('of a real load @slow', () => {
    const cli = useCli();

    it("keeps a stopped load's staged files until its input changes", async () => {
      const lake = cli.path('lake');
      const filesIn = (folder) =>
        existsSync(join(lake, folder))
          ? readdirSync(join(lake, folder), { recursive: true, withFileTypes: true }).filter((each) =>
              each.isFile(),
            )
          : [];
      writeFileSync(cli.path('large.csv'), postsCsv(20_000));
      const command = await startUntilMidRun(cli, ['soEtl', '--input', 'large.csv'], lake);
      command.child.kill('SIGINT');
      assert.equal((await command.ended).status, 130);
      assert.ok(filesIn('_work/staged').length >= 2);

      writeFileSync(cli.path('large.csv'), postsCsv(5));
      writeFileSync(cli.path('small.csv'), postsCsv(10));
      jsonOf(await cli.workflow('soEtl', '--input', 'small.csv', '--data-path', lake, '--json'));
      assert.deepEqual([filesIn('_work/staged'), filesIn('_work/plans')], [[], []]);
    });
  });
});
