import assert from 'node:assert/strict';
import { table } from '../../cli/render/terminal.js';

describe('a table on a narrow terminal', () => {
  const TITLE = 'abcdefghij'.repeat(6);
  const drawn = (room) => table(['id', 'title'], [[1234567890123, TITLE]], room);

  it('is unchanged where it fits', () => assert.equal(drawn(80), drawn(Infinity)));

  it('wraps its text, and keeps numbers whole', () => {
    const lines = drawn(40).split('\n');
    assert.deepEqual(new Set(lines.map((line) => line.length)), new Set([40]));
    const column = (i) => lines.slice(3, -1).map((line) => line.split('│')[i].trim());
    assert.deepEqual([column(1)[0], column(2).join('')], ['1234567890123', TITLE]);
  });

  it('gives each value a line where the columns cannot fit', () =>
    assert.equal(drawn(20), `id: 1234567890123\ntitle: ${TITLE}`));
});
