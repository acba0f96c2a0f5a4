import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { findFiles } from '../../../lib/util/find-files.js';
import { userError, write } from '../../activities/ingest/support.js';
import { useTemp } from '../../support/drive.js';

describe('findFiles', () => {
  const temp = useTemp();
  let root;
  const find = (...inputs) =>
    findFiles(
      inputs.map((input) => join(root, input)),
      () => false,
    );

  before(() => {
    root = join(temp.folder(), 'my [2024] (copy) {a,b}');
    for (const folder of ['sub', 'empty']) mkdirSync(join(root, folder), { recursive: true });
    for (const name of ['a.csv', 'b [1].csv', 'c.txt', '.hidden', 'sub/d.csv']) write(root, name, 'x');
  });

  for (const [inputs, expected] of [
    [['.'], ['a.csv', 'b [1].csv', 'c.txt', 'sub/d.csv']],
    [['*.csv'], ['a.csv', 'b [1].csv']],
    [['**/d.*'], ['sub/d.csv']],
    [['b [1].csv'], ['b [1].csv named']],
    [['sub', 'sub/d.csv', 'sub/*'], ['sub/d.csv named']],
  ]) {
    it(`expands ${inputs.join(' and ')}`, async () => {
      const found = await find(...inputs);
      assert.deepEqual(
        found.map(({ path, named }) => relative(root, path) + (named ? ' named' : '')),
        expected,
      );
    });
  }

  it('names an input that gives no file', async () => {
    await assert.rejects(find('gone.csv'), userError('no file or folder', 'gone.csv'));
    await assert.rejects(find('empty'), userError('no files in', 'empty'));
    await assert.rejects(find('*.bz2'), userError('no files in', '*.bz2'));
    await assert.rejects(
      findFiles(['a.csv'], () => false),
      userError('relative path'),
    );
  });
});
