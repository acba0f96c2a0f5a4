import assert from 'node:assert/strict';
import { drive, soAnalyze, soEtl, useTemp } from '../../support/drive.js';
import { csv, write } from '../ingest/support.js';

describe('soAnalyze', () => {
  const temp = useTemp();
  let lake;
  const analyse = (options) => drive(soAnalyze, lake, { top: 3, term: 'java', postType: 'all', ...options });

  before(async () => {
    const text = csv(
      'Id,PostTypeId,CreationDate,Score,OwnerUserId,Title,Body,Tags',
      [1, 1, '2020-01-01 00:00:00', 5, 10, 'JAVA: List<String>', '', ''],
      [2, 2, '2020-01-01 23:59:59.5', 5, 9, '', '<p>javascript, it&#39;s c#</p>', ''],
      [3, 1, '2020-01-02 00:00:00', 9, 3, 'Tagged', '', '<java><c++>'],
      [4, 2, '2020-01-03 00:00:00', -8, 3, '', '<p>java</p>', ''],
      [5, 2, '2020-01-03 00:00:00', 0, 4, '', '<a href="/java">café</a>', ''],
      [6, 2, '2020-01-03 00:00:00', 0, 5, '', '<b>J</b>ava', ''],
      [7, 2, '2020-01-03 00:00:00', 0, 6, '', '&#106;ava', ''],
      [8, 2, '2020-01-03 00:00:00', 0, 7, '', '<p>ja</p><p>va İZMİR</p>', ''],
      [9, 1, '2020-01-03 00:00:00', 99, '', 'java, with no owner', '', ''],
    );
    await drive(soEtl, (lake = temp.lake()), { input: [write(temp.folder(), 'a.csv', text)] });
  });

  const day = Date.UTC(2020, 0, 1) / 1000;
  for (const [options, posts, users] of [
    [{}, [3, 1, 2], ['9: 5', '10: 5', '3: 1']],
    [{ postType: 'question' }, [3, 1], ['3: 9', '10: 5']],
    [{ postType: 'answer', top: 1 }, [2], ['9: 5']],
    [{ from: day, until: day + 86_399 }, [1, 2], ['9: 5', '10: 5']],
    [{ until: 0 }, [], []],
  ]) {
    it(`ranks valid posts and users, ties to the lower id, given ${JSON.stringify(options)}`, async () => {
      const { topPosts, topUsers } = await analyse(options);
      assert.deepEqual(
        topPosts.map((post) => post.id),
        posts,
      );
      assert.deepEqual(
        topUsers.map((user) => `${user.ownerUserId}: ${user.totalScore}`),
        users,
      );
    });
  }

  for (const [term, users, usersBySubstring] of [
    ['java', 4, 3],
    ['string', 1, 0],
    ['href', 0, 1],
    ['c++', 1, 1],
    ["it's", 1, 0],
    ['cafe\u0301', 1, 0],
    ['İZMİR', 1, 1],
    ['%', 0, 0],
  ]) {
    it(`counts the users of ${term}`, async () =>
      assert.deepEqual((await analyse({ term })).mentions, { term, users, usersBySubstring }));
  }
});
