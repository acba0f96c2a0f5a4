import assert from 'node:assert/strict';
import { snapRecords } from '../../data/synthetic/snap.js';

const LISTS = ['CATEGORY', 'IMAGE', 'MAIN', 'TALK', 'USER', 'USER_TALK', 'OTHER', 'EXTERNAL', 'TEMPLATE'];
const RECORD = new RegExp(
  '^REVISION (\\d+) (\\d+) (\\S+) (\\S{19}Z) (\\S+) (\\S+)\\n' +
    `(${LISTS.map((tag) => `${tag}(?: \\S+)*\\n`).join('')})` +
    'COMMENT(?: (\\S.*))?\\nMINOR [01]\\nTEXTDATA (\\d+)\\n\\n$',
);

function parse(record) {
  const match = RECORD.exec(record);
  assert.ok(match, record);
  const [, page, id, title, time, user, userId, links, comment, words] = match;
  return { page: +page, id: +id, title, time, user, userId, comment, state: links + words };
}

describe('synthetic SNAP history', () => {
  let records, rows;
  before(() => {
    records = [...snapRecords({ seed: 1, revisions: 8000 })];
    rows = records.map(parse);
  });

  it('depends on the seed alone', () => {
    assert.deepEqual([...snapRecords({ seed: 1, revisions: 200 })], records.slice(0, 200));
    assert.notDeepEqual([...snapRecords({ seed: 2, revisions: 200 })], records.slice(0, 200));
  });

  it('stops at the count, or with the record that reaches the size', () => {
    assert.equal(records.length, 8000);
    const bytes = Buffer.byteLength(records.slice(0, 50).join(''));
    assert.equal([...snapRecords({ seed: 1, bytes })].length, 50);
    assert.equal([...snapRecords({ seed: 1, bytes: bytes + 1 })].length, 51);
    assert.equal([...snapRecords({ seed: 1, revisions: 0 })].length, 0);
  });

  it('has ascending ids, one title a page, and times within the snapshot', () => {
    rows.slice(1).forEach((row, i) => assert.ok(row.page >= rows[i].page && row.id > rows[i].id));
    assert.equal(new Set(rows.map((row) => row.title)).size, new Set(rows.map((row) => row.page)).size);
    assert.ok(rows.every(({ time }) => time > '2001' && time < '2008-01-04'));
  });

  it('has the oddities of the real file', () => {
    assert.ok(rows.some((row, i) => row.page === rows[i - 1]?.page && row.time < rows[i - 1].time));
    assert.ok(rows.some(({ user, userId }) => /^ip:[\d.]+$/.test(user) && user === userId));
    assert.ok(rows.some(({ user }) => user.startsWith('ip:host')));
    assert.ok(rows.some(({ comment }) => comment === undefined));
    assert.ok(records.some((record) => Buffer.byteLength(record) > record.length));
  });

  it('has reverted vandalism and one-day wars', () => {
    const reverts = rows.filter((row, i) => row.state === rows[i - 2]?.state);
    assert.ok(reverts.some(({ comment }) => comment === 'rv vandalism'));
    const days = reverts.map(({ page, time }) => `${page} ${time.slice(0, 10)}`);
    assert.ok(days.some((day, i) => day === days[i + 10]));
  });
});
