import assert from 'node:assert/strict';
import { rowMaker } from '../../../activities/so/csv/row.js';
import { BadRecord } from '../../../lib/util/errors.js';

const valueOf = (column, text, dateOrder?) =>
  rowMaker({ format: 'csv', headerBytes: 0, delimiter: ',', columns: ['id', column], dateOrder })(
    ['1', text],
    () => false,
  )[column];

describe("a post's values", () => {
  for (const [column, expected, spellings] of [
    [
      'creation_date',
      Date.UTC(2009, 4, 29, 18, 9),
      [
        '2009-05-29 18:09:00',
        '2009-05-29T18:09Z',
        '2009/5/29 18:09',
        '2009-05-29 20:09:00+02:00',
        '2009-05-29T12:39:00-0530',
        '29/05/2009 18:09',
        '29.05.09 18:09',
        '5/29/2009 6:09 PM',
        '29-May-09 18:09',
        'May 29, 2009, 6:09:00 pm',
      ],
    ],
    [
      'creation_date',
      Date.UTC(2022, 7, 2, 0, 16, 31, 810),
      ['2022-08-02 00:16:31.810000 UTC', '2 Aug 2022 12:16:31.81 AM'],
    ],
    ['creation_date', Date.UTC(2024, 2, 3), ['2024-03-03', '03/03/2024']],
    [
      'score',
      -1234,
      ['-1234', ' -1234 ', '-1,234', '-1.234', '-1 234', '-1234.0', '-1,234.00', '\u22121234', '-1.234E+03'],
    ],
    ['id', 100_000, ['1e+05']],
    ['score', null, [' ', 'NULL', 'NaN', '\\N']],
    ['tags', 'c# .net', ['<c#><.net>', '|c#|.net|', 'c#|.net']],
    ['title', 'null', ['null']],
  ]) {
    it(`reads ${spellings.length} spellings of the ${column} ${spellings[0]}`, () => {
      for (const text of spellings) assert.equal(valueOf(column, text), expected, text);
    });
  }

  it('rejects what it would have to guess', () => {
    for (const text of [
      '2023-02-29',
      '2024-13-01',
      '2024-01-01 24:00',
      '01/02/2024',
      '09:14.6',
      '2 Foo 2024',
      '2024-01-01 25:00 PM',
    ])
      assert.throws(() => valueOf('creation_date', text), BadRecord, text);
    assert.throws(() => valueOf('creation_date', '29/05/2009', 'month-first'), BadRecord);
    for (const text of ['1.5', '0.500', '1.12E+07', '1.25e+01', '12,34', '0x10', '9007199254740993'])
      assert.throws(() => valueOf('score', text), BadRecord, text);
  });
});
