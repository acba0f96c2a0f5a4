import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { compress } from '../../lib/formats/bzip2/support.js';
import { drive, rows, useTemp, wikiParse } from '../../support/drive.js';
import { snap, userError, write } from '../ingest/support.js';

describe('wikiParse', () => {
  const temp = useTemp();
  const load = (lake, text, options = {}) =>
    drive(wikiParse, lake, {
      input: [write(temp.folder(), 'history.txt', text)],
      links: false,
      ...options,
    });
  const column = async (lake, name) =>
    (await rows(lake, `SELECT ${name} AS value FROM wiki_revisions ORDER BY rev_id`)).map(
      ({ value }) => value,
    );
  const LINKED = { MAIN: 'A_b Voilà', TEMPLATE: 'Stub' };

  it('stores the fields of named and anonymous edits', async () => {
    const lake = temp.lake();
    const REVISION = '1 2 C++:_a_tour 2001-02-03T23:59:59Z ip:Conversion_script ip:Conversion_script';
    await load(lake, snap(1, 1) + snap(1, 2, { REVISION, COMMENT: 'rv_1 é', MINOR: 1, TEXTDATA: 0 }));
    for (const [name, values] of Object.entries({
      wiki: ['enwiki-20080103', 'enwiki-20080103'],
      title: ['Page 1', 'C++: a tour'],
      namespace: [0, 0],
      timestamp: ['2005-01-02T03:04:05Z', '2001-02-03T23:59:59Z'],
      user_name: ['Editor 1', 'Conversion script'],
      user_id: [7, null],
      is_anonymous: [false, true],
      comment: ['', 'rv_1 é'],
      is_minor: [false, true],
      word_count: [12, 0],
      main_links: [null, null],
    }))
      assert.deepEqual(await column(lake, name), values, name);
  });

  it('adds link lists with --links, and keeps them through a later run without', async () => {
    const lake = temp.lake();
    for (const links of [false, true, false]) await load(lake, snap(1, 1, LINKED), { links });
    assert.deepEqual(await column(lake, '[main_links, talk_links, template_links]'), [
      [['A_b', 'Voilà'], [], ['Stub']],
    ]);
  });

  it('gives a frozen fingerprint, which only links and the word count change', async () => {
    const lake = temp.lake();
    const same = [
      snap(1, 1, LINKED),
      snap(2, 2, { ...LINKED, COMMENT: 'other', MINOR: 1 }),
      snap(1, 3, LINKED).replaceAll('\n', '\r\n'),
      snap(1, 4, LINKED).replaceAll('\n', ' \n'),
    ];
    const different = [
      snap(1, 5, { ...LINKED, TEXTDATA: 13 }),
      snap(1, 6, { TALK: LINKED.MAIN, TEMPLATE: 'Stub' }),
    ];
    await load(lake, `\uFEFF\n${[...same, ...different].join('').trimEnd()}`);
    const hashes = await column(lake, 'content_hash');
    assert.deepEqual(hashes.slice(0, 4), Array(4).fill('3a55a53c695c83c6'));
    assert.equal(new Set(hashes.slice(3)).size, 3);
  });

  it("takes the namespace from the title, else from the file's name, and skips redirect files", async () => {
    const [lake, folder] = [temp.lake(), temp.folder()];
    const titled = (id, title) => snap(id, id, { REVISION: `${id} ${id} ${title} 2005-01-02T03:04:05Z A 1` });
    write(
      folder,
      'enwiki-20080103.other.bz2',
      compress(titled(1, 'Image:A.png') + titled(2, 'Category_talk:A')),
    );
    write(folder, 'enwiki-20080103.user_talk.bz2', compress(titled(3, 'A')));
    write(folder, 'enwiki-20080103.redirects.bz2', compress(titled(4, 'A')));
    const { skipped } = await drive(wikiParse, lake, { input: [folder], links: false, wiki: 'mine' });
    assert.deepEqual(await column(lake, `wiki || ' ' || namespace`), ['mine 6', 'mine 15', 'mine 3']);
    assert.deepEqual(
      skipped.map(({ path, reason }) => [basename(path), reason]),
      [['enwiki-20080103.redirects.bz2', "it is one of SNAP's redirect files"]],
    );
  });

  it('gives each reject its reason', async () => {
    const lake = temp.lake();
    const damaged = [
      [snap(1, 9, { REVISION: '1 9 Two words 2005-01-02T03:04:05Z A 1' }), /^the REVISION line is not/],
      [snap(1, 9).replace('01-02', '02-30'), /impossible time/],
      [snap(1, 9, { TEXTDATA: 'many' }), /^TEXTDATA is "many"/],
      [snap(1, 9).replace('IMAGE', 'é'), /^line 3 .* "é", not IMAGE/],
      [snap(1, 9).split('TALK')[0], /cut after 4 of its 13 lines/],
    ];
    await load(lake, damaged.map(([record], i) => snap(1, i) + record).join(''));
    const rejects = await rows(lake, 'FROM rejects ORDER BY position');
    assert.deepEqual(
      rejects.map(({ record }) => record),
      damaged.map(([record]) => record),
    );
    damaged.forEach(([, reason], i) => assert.match(rejects[i].reason, reason));
  });

  it('refuses an empty file, and one of another kind', async () => {
    for (const [text, reason] of [
      ['', 'it is empty'],
      [compress(''), 'it is empty'],
      ['<posts>', 'no SNAP REVISION line'],
      ['<mediawiki>', '--wiki NAME'],
    ])
      await assert.rejects(load(temp.lake(), text), userError('history.txt', reason));
  });
});
