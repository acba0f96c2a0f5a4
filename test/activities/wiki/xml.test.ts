import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import { PACKINGS, utf16 } from '../../lib/formats/packings.js';
import { drive, rows, useTemp, wikiParse } from '../../support/drive.js';
import { accounts, snap, userError, write } from '../ingest/support.js';
import { page, pageStart, revision, wiki } from '../ingest/xml-documents.js';

/** The SHA-1s of "abc" and of no text, in base 36. */
const [ABC, EMPTY] = ['jt72fo5t4yobf0qugwuczbwj07max7h', 'phoiac9h4m842xq45sp7s6u21eteeq1'];

describe('wikiParse on MediaWiki XML', () => {
  const temp = useTemp();
  const load = (lake, texts, options = {}) =>
    drive(wikiParse, lake, {
      input: [texts].flat().map((text) => write(temp.folder(), 'history.xml', text)),
      links: false,
      ...options,
    });
  const select = async (lake, columns) =>
    (await rows(lake, `SELECT ${columns} FROM wiki_revisions ORDER BY rev_id, page_id`)).map(Object.values);

  /** Each case is the element that replaces `part` of a revision, then the values of `columns`. */
  async function assertReads(part, columns, cases) {
    const lake = temp.lake();
    const result = await load(
      lake,
      wiki(page(1, ...cases.map(([xml], id) => revision(id, { [part]: xml })))),
    );
    assert.equal(result.rejected, 0);
    assert.deepEqual(
      await select(lake, columns),
      cases.map(([, ...values]) => values),
    );
  }

  for (let version = 3; version <= 11; version++) {
    it(`reads schema 0.${version}`, async () => {
      const since = (first, xml) => (version >= first ? xml : '');
      const lake = temp.lake();
      await load(
        lake,
        `<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.${version}/" version="0.${version}" xml:lang="de">
          <siteinfo><sitename>Wikipedia</sitename>${since(9, '<dbname>dewiki</dbname>')}
            <base>http://de.wikipedia.org/wiki/Hauptseite</base>
            <namespaces><namespace key="0" /><namespace key="3">Benutzer Diskussion</namespace></namespaces>
          </siteinfo>
          <page><title>Benutzer Diskussion:A &amp; B</title>${since(6, '<ns>3</ns>')}<id>12</id>
            ${since(4, `<redirect ${since(6, 'title="C"')} />`)}<restrictions>edit=sysop</restrictions>
            <revision><id>34</id>${since(7, '<parentid>33</parentid>')}<timestamp>2005-01-02T03:04:05Z</timestamp>
              <contributor><username>Editor</username><id>56</id></contributor><minor/><comment>é &amp;lt;</comment>
              ${since(11, '<origin>34</origin>')}${since(8, '<model>wikitext</model><format>text/x-wiki</format>')}
              <text xml:space="preserve" ${since(5, 'bytes="3"')}>a&#98;c</text>${since(6, `<sha1>${ABC}</sha1>`)}
            </revision>
          </page>
        </mediawiki>`,
      );
      const [row] = await rows(lake, 'SELECT * EXCLUDE (as_of) FROM wiki_revisions');
      assert.deepEqual(Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)), {
        wiki: 'dewiki',
        page_id: 12,
        rev_id: 34,
        ...(version >= 7 && { parent_id: 33 }),
        title: 'Benutzer Diskussion:A & B',
        namespace: 3,
        timestamp: '2005-01-02T03:04:05Z',
        user_name: 'Editor',
        user_id: 56,
        is_anonymous: false,
        is_temporary: false,
        comment: 'é &lt;',
        is_minor: true,
        text_bytes: 3,
        content_hash: ABC,
        ...(version >= 4 && { is_redirect: true }),
      });
    });
  }

  it("takes the dump's hash and size, and works them out only from text that is there", () =>
    assertReads('text', 'content_hash, text_bytes', [
      ['<text bytes="9">abc</text><sha1>given</sha1>', 'given', 9],
      ['<text sha1="given">é&amp;</text><sha1 />', 'given', 3],
      ['<text>a<![CDATA[b]]><!-- x -->c</text>', ABC, 3],
      ['<text xml:space="preserve" />', EMPTY, 0],
      ['<text bytes="0" id="5" />', EMPTY, 0],
      ['<text bytes="9" id="5" /><sha1>given</sha1>', 'given', 9],
      ['<text bytes="9" location="tt:5" />', null, 9],
      ['<text id="5" />', null, null],
      ['<text deleted="deleted" bytes="-1" /><sha1 />', null, null],
      ['<text deleted="deleted" bytes="9" /><sha1>given</sha1>', null, 9],
      ['<text bytes="-1" /><sha1 />', null, null],
      ['<text bytes="-1">abc</text>', ABC, 3],
      ['<text bytes="3" /><sha1>a9993e364706816aba3e25717850c26c9cd0d89d</sha1>', ABC, 3],
      ['<text bytes="3" sha1="A9993E364706816ABA3E25717850C26C9CD0D89D" />', ABC, 3],
      [`<sha1>${'24'.padStart(40, '0')}</sha1>`, '10'.padStart(31, '0'), null],
      ['', null, null],
      [
        '<text bytes="3" sha1="main" /><content><role>b</role><text bytes="9" sha1="b" /></content><sha1>all</sha1>',
        'all',
        3,
      ],
      ['<content><text>other</text></content><text>abc</text>', ABC, 3],
    ]));

  it('tells the kinds of editor apart', () =>
    assertReads(
      'contributor',
      'user_name, user_id, is_anonymous, is_temporary',
      [
        ['<ip>2001:DB8:0:0:0:0:0:1</ip>', '2001:DB8:0:0:0:0:0:1', null, true, false],
        ['<ip>Conversion script</ip><id>0</id>', 'Conversion script', null, true, false],
        ['<username>~2025-12345-67</username><id>8</id>', '~2025-12345-67', 8, false, true],
        ['<username>imported&gt;A</username><id>0</id>', 'imported>A', 0, false, false],
        ['<username>192.0.2.1</username><id>9</id>', '192.0.2.1', 9, false, false],
        ['<username>192.0.2.1</username><id />', '192.0.2.1', null, true, false],
        ['<id>0</id><username>192.0.2.xxx</username>', '192.0.2.xxx', null, true, false],
        ['<username>2001:db8::5</username><id>0</id>', '2001:db8::5', null, true, false],
        ['<username>192.0.2.1</username><id>-1</id>', '192.0.2.1', null, true, false],
        ['<username>Cafe:1.2</username><id>0</id>', 'Cafe:1.2', 0, false, false],
        ['<username>Lost</username><id> -1 </id>', 'Lost', null, false, false],
        ['<username /><id>0</id>', null, null, null, null],
      ]
        .map(([xml, ...values]) => [`<contributor>${xml}</contributor>`, ...values])
        .concat([['<contributor deleted="deleted" />', null, null, null, null]]),
    ));

  it('tells a hidden comment from none, and passes over unknown elements with an id', () =>
    assertReads('more', 'page_id, rev_id, parent_id, user_id, comment', [
      ['<comment deleted="deleted" />', 1, 0, null, 7, null],
      ['<parentid />', 1, 1, null, 7, ''],
      ['<new><id>9</id><comment>no</comment><contributor><id>9</id></contributor></new>', 1, 2, null, 7, ''],
    ]));

  it('stores no parent for the ids that stand for none', () =>
    assertReads('more', 'parent_id', [
      ['<parentid>-1</parentid>', null],
      ['<parentid>0</parentid>', null],
      ['<parentid> 12 </parentid>', 12],
    ]));

  it("keeps a page's own id and title among unknown elements", async () => {
    const lake = temp.lake();
    const unknown = '<upload><id>9</id><title>No</title><timestamp>never</timestamp></upload>';
    const start = `<page>${unknown}<title>A_b</title><ns>0</ns><id>1</id>${unknown}`;
    const result = await load(
      lake,
      wiki(`${start}${revision(1)}${unknown}${revision(2)}${unknown}</page>`, page(2)),
    );
    assert.deepEqual(accounts(result), [2, 2, 0, 0]);
    assert.deepEqual(await select(lake, 'page_id, title'), Array(2).fill([1, 'A b']));
  });

  const WHOLE = `${pageStart(1)}${revision(1)}${revision(2)}`;
  const END = '</page></mediawiki>';
  for (const [damage, text, ...reasons] of [
    ['a revision without its start', revision(9).replace('<revision>', '') + END, /lost its start/],
    ['a revision without a time', revision(9, { timestamp: '' }) + END, /no timestamp/],
    ['two revisions run together', revision(9, { more: '<id>10</id>' }) + END, /run into each other/],
    ['a page without an id', `</page><page><title>B</title>${revision(9)}${END}`, /no id/, /damaged one/],
    ['a page without its start', `</page><title>B</title><id>2</id>${revision(9)}${END}`, /in no page/],
    ['a lost edge between pages', `<title>B</title><id>2</id>${revision(9)}${END}`, /in no page/],
    ['an end inside a revision', revision(9).slice(0, -20), /cut/],
    ['an end between revisions', '', /the file is cut/],
  ]) {
    it(`rejects ${damage}, and keeps the rest`, async () => {
      const lake = temp.lake();
      await load(lake, `<mediawiki>${WHOLE}${text}`, { wiki: 'a' });
      assert.deepEqual(await select(lake, 'page_id, rev_id'), [
        [1, 1],
        [1, 2],
      ]);
      const rejects = await rows(lake, 'SELECT reason FROM rejects ORDER BY position');
      assert.equal(rejects.length, reasons.length);
      reasons.forEach((reason, i) => assert.match(rejects[i].reason, reason));
    });
  }

  it('joins a page that spans a folder of files in every packing, and lists what else is there', async () => {
    const [lake, folder] = [temp.lake(), temp.folder()];
    const packs = [...Object.values(PACKINGS), (bytes) => utf16(`${bytes}`)];
    packs.forEach((pack, i) =>
      write(folder, `part${i}`, pack(Buffer.from(wiki(page(1, revision(i), revision(i + 1)))), 'a.xml')),
    );
    write(folder, 'logging.xml', wiki('<logitem><id>1</id></logitem>'));
    write(folder, 'sha1sums.txt', 'abc  part0\n');
    const result = await drive(wikiParse, lake, { input: [folder], links: false });
    assert.deepEqual(accounts(result), [2 * packs.length, packs.length + 1, packs.length - 1, 0]);
    assert.deepEqual(
      result.skipped.map(({ path }) => basename(path)).filter((name) => !name.includes(':')),
      ['logging.xml', 'sha1sums.txt'],
    );
  });

  it('keeps the fuller row where dumps overlap, in either order', async () => {
    const stub = wiki(page(1, revision(1, { text: '<text id="5" />' }), revision(2)));
    const full = wiki(page(1, revision(1)), page(2, revision(2)));
    for (const texts of [
      [stub, full],
      [full, stub],
    ]) {
      const lake = temp.lake();
      for (const text of texts) await load(lake, text);
      assert.deepEqual(await select(lake, 'page_id, rev_id, content_hash'), [
        [1, 1, ABC],
        [1, 2, ABC],
        [2, 2, ABC],
      ]);
    }
  });

  const site = (facts, id = 1) =>
    `<mediawiki><siteinfo>${facts}</siteinfo>${page(1, revision(id))}</mediawiki>`;

  it('names the wiki by the flag, else by its database, address or title', async () => {
    const sites = {
      be_x_oldwiki: '<dbname>be_x_oldwiki</dbname><base>https://be-tarask.wikipedia.org/</base>',
      commonswiki: '<base>http://commons.wikimedia.org/wiki/Main_Page</base>',
      'my-notes': '<sitename>../My Notes!</sitename>',
      'one.example.org': '<dbname>my_wiki</dbname><base>https://one.example.org/Main_Page</base>',
      'two.example.org': '<dbname>my_wiki</dbname><base>https://two.example.org/Main_Page</base>',
      zh_min_nanwiktionary: '<base>http://zh-min-nan.wiktionary.org/wiki/</base>',
    };
    const texts = Object.values(sites).map((facts) => site(facts));
    assert.deepEqual((await load(temp.lake(), texts)).collections, Object.keys(sites));
    assert.deepEqual((await load(temp.lake(), texts[0], { wiki: 'mine' })).collections, ['mine']);
    await assert.rejects(load(temp.lake(), site('')), userError('--wiki NAME'));
  });

  it('finds the database name after a title that is not UTF-8', async () => {
    const text = site('<sitename>Gärten</sitename><dbname>gartenwiki</dbname>');
    const lake = temp.lake();
    await drive(wikiParse, lake, {
      input: [write(temp.folder(), 'a.xml', Buffer.from(text, 'latin1'))],
    });
    assert.deepEqual(await select(lake, 'wiki'), [['gartenwiki']]);
  });

  it('names the namespace prefix that a script has given every tag', () =>
    assert.rejects(
      load(temp.lake(), site('').replace(/<\/?/g, '$&ns0:')),
      userError('prefix', '<ns0:mediawiki>'),
    ));

  it('never puts two wikis under one name, in one run or in two', async () => {
    const [en, de] = ['en', 'de'].map((language, i) =>
      site(`<sitename>Wikipedia</sitename><base>https://${language}.wikipedia.org/</base>`, i + 1),
    );
    const [lake, mine] = [temp.lake(), { wiki: 'mine' }];
    const refusal = userError('is a dump of dewiki', '"mine" is enwiki');
    await assert.rejects(load(lake, [en, de], mine), userError('would collide'));
    await load(lake, en, mine);
    await assert.rejects(load(lake, de, mine), refusal);
    assert.deepEqual(await select(lake, 'rev_id'), [[1]]);

    rmSync(lake.path('wiki'), { recursive: true });
    await load(lake, de, mine);
    await assert.rejects(load(lake, en, mine), userError('is a dump of enwiki'));
    assert.deepEqual(await select(lake, 'rev_id'), [[2]]);
  });

  it('joins dumps of one wiki that gained a database name, moved, or say nothing', async () => {
    const base = (host) => `<base>https://${host}/</base>`;
    for (const dumps of [
      [base('en.wikipedia.org'), '<dbname>enwiki</dbname>', ''],
      ['a.example.org', 'b.example.org'].map((host) => `<sitename>Notes</sitename>${base(host)}`),
    ]) {
      const lake = temp.lake();
      for (const [id, facts] of dumps.entries()) await load(lake, site(facts, id), { wiki: 'mine' });
      assert.equal((await select(lake, 'rev_id')).length, dumps.length);
    }
  });

  it('never puts SNAP and XML in one wiki', async () => {
    const texts = [snap(1, 1), wiki(page(5000, revision(2)))];
    const refusal = userError('"mine"', 'fingerprints', '--wiki');
    assert.deepEqual((await load(temp.lake(), texts)).collections, ['enwiki-20080103', 'testwiki']);
    await assert.rejects(load(temp.lake(), texts, { wiki: 'mine' }), refusal);
    for (const [first, second] of [texts, texts.toReversed()]) {
      const lake = temp.lake();
      await load(lake, first, { wiki: 'mine' });
      await assert.rejects(load(lake, second, { wiki: 'mine' }), refusal);
      assert.equal((await select(lake, 'rev_id')).length, 1);
    }
  });

  it('refuses the mix too where the other kind is published after its plan was made', async () => {
    const lake = temp.lake();
    const around = async (name, call) => (
      name === 'run' && (await load(lake, snap(1, 1), { wiki: 'testwiki' })),
      call()
    );
    const input = [write(temp.folder(), 'a.xml', wiki(page(5000, revision(2))))];
    await assert.rejects(drive(wikiParse, lake, { input }, { around }), userError('fingerprints'));
  });
});
