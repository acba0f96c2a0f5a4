import assert from 'node:assert/strict';
import { useTemp } from '../../../support/drive.js';
import { fileIn, run } from '../../report/support.js';
import { analyse, DAY, dump, tableOf } from './support.js';

describe('a page that was moved between two dumps', () => {
  const temp = useTemp();
  const first = { id: 1, by: 'A', at: 0 };
  // Only the older dump has the page's last edit, as when an administrator has since deleted it.
  const older = dump({ id: 1, title: 'Old', edits: [first, { id: 9, by: 'B', at: 9 * DAY }] });

  async function lakeWith(newer) {
    const lake = temp.lake();
    for (const [asOf, text] of Object.entries({ '2022-01-01': newer, '2021-01-01': older }))
      await run(lake, 'wikiParse', { input: [fileIn(temp.folder(), 'history.xml', text)], asOf });
    return lake;
  }

  const titlesIn = async (lake) => tableOf(lake, await analyse(lake), 'articles', 'title');

  it("has the newer dump's title", async () => {
    const lake = await lakeWith(dump({ id: 1, title: 'New', edits: [first] }));
    assert.deepEqual(await titlesIn(lake), [{ title: 'New' }]);
  });

  it('is no article once it has left their namespace', async () => {
    const lake = await lakeWith(dump({ id: 1, title: 'Draft:Old', ns: 118, edits: [first] }));
    assert.deepEqual(await titlesIn(lake), []);
  });

  it('leaves its old title to the page that has it in the newer dump', async () => {
    const heir = { id: 2, title: 'Old', edits: [{ id: 2, by: 'C', at: DAY }] };
    const lake = await lakeWith(dump({ id: 1, title: 'New', edits: [first] }, heir));
    const { caseStudies } = await analyse(lake, { article: ['Old'] });
    assert.equal(caseStudies[0].pageId, 2);
  });
});
