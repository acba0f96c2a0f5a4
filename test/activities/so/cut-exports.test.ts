import assert from 'node:assert/strict';
import { useTemp } from '../../support/drive.js';
import { loadPosts } from '../analysis/support.js';
import { fileIn, reportOf, run } from '../report/support.js';

const postsOf = (length) => Array.from({ length }, (_, i) => [i + 1, i % 7, 1, `word${i % 5}`]);

describe('an export of exactly 50,000 records', () => {
  const temp = useTemp();

  it('is named by the run, by each answer of its site, fresh or reused, and by the report', async () => {
    const lake = temp.lake();
    const { notes, rejected } = await loadPosts(temp, lake, [...postsOf(49_999), ['no id', 1, 1, 'word']]);
    assert.deepEqual([notes.length, rejected], [1, 1]);
    assert.match(notes[0], /^posts\.csv has exactly 50,000 records.*about site .*pages by Id/);
    assert.deepEqual((await loadPosts(temp, lake, postsOf(9), 'other')).notes, []);

    for (const name of ['soAnalyze', 'tfidf']) {
      const [fresh, reused] = [
        await run(lake, name, { site: 'site' }),
        await run(lake, name, { site: 'site' }),
      ];
      assert.deepEqual([fresh.notes, reused.notes, reused.units.reused], [notes, notes, fresh.units.total]);
      assert.deepEqual((await run(lake, name, { site: 'other' })).notes, []);
    }
    const report = await reportOf(lake);
    const warningsIn = (id) =>
      [...report.document.getElementById(id).querySelectorAll('.warning')].map((each) => each.textContent);
    assert.deepEqual([report.notes, warningsIn('so-site'), warningsIn('so-other')], [notes, notes, []]);
    assert.ok(report.document.getElementById('overview').textContent.includes(notes[0]));
  });

  it('is named too where it holds users', async () => {
    const users = postsOf(50_000).map(([id]) => `${id},1,user${id}\n`);
    const input = [fileIn(temp.folder(), 'users.csv', `Id,Reputation,DisplayName\n${users.join('')}`)];
    const { notes } = await run(temp.lake(), 'soEtl', { input, site: 'site' });
    assert.match(notes.join(), /^users\.csv has exactly 50,000 records.*may lack users' names/);
  });

  it('is not suspected with one record more or less, nor as XML', async () => {
    for (const length of [49_999, 50_001])
      assert.deepEqual((await loadPosts(temp, temp.lake(), postsOf(length))).notes, []);
    const xml = `<posts>\n${postsOf(50_000)
      .map(([id]) => `<row Id="${id}" Score="1" />\n`)
      .join('')}</posts>\n`;
    const { read, notes } = await run(temp.lake(), 'soEtl', {
      input: [fileIn(temp.folder(), 'Posts.xml', xml)],
      site: 'site',
    });
    assert.deepEqual([read, notes], [50_000, []]);
  });
});
