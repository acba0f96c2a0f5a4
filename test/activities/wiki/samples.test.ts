import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { revisionsSource } from '../../../activities/wiki/parse.js';
import { findMagics } from '../../../lib/formats/bzip2/scan.js';
import { compress, fileOf } from '../../lib/formats/bzip2/support.js';
import { drive, rows, useTemp, wikiParse } from '../../support/drive.js';
import { need } from '../../support/needs.js';
import { describeSamples, sample } from '../../support/samples.js';
import { accounts, inUnits, write } from '../ingest/support.js';

const SNAP = 'snap/enwiki-20080103.main.head10000.txt';
const ANARCHISM = 'xml/anarchism-history.xml.lzma';
const AAWIKI = 'xml/aawiki-20260101-pages-meta-history.xml.7z';
const GREEK = 'xml/elwikivoyage-pages-articles.xml.bz2';

const UNPACK = { '.7z': '7z x -so', '.bz2': 'bzip2 -dc', '.gz': 'gzip -dc', '.lzma': 'xz -dc --format=lzma' };

function textOf(name) {
  const unpack = UNPACK[extname(name)] ?? 'cat';
  need(unpack.split(' ')[0]);
  const command = `${unpack} "$FILE" | ${need('head')} -c ${name === ANARCHISM ? 3e6 : 2e7}`;
  const text = execSync(command, {
    env: { ...process.env, FILE: sample(`wiki/${name}`) },
    maxBuffer: Infinity,
  });
  if (name !== ANARCHISM) return text;
  return Buffer.concat([
    text.subarray(0, text.lastIndexOf('<revision>')),
    Buffer.from('</page></mediawiki>'),
  ]);
}

const EDITORS = 'count(DISTINCT (is_anonymous, user_name)) FILTER (user_name IS NOT NULL)';

async function figuresOf(lake, topPages) {
  const [totals] = await rows(
    lake,
    `SELECT count(DISTINCT page_id) AS pages, count(*) AS revisions, sum(rev_id) AS revision_id_sum,
      ${EDITORS} AS distinct_editors, count_if(is_anonymous) AS anonymous_edits, count_if(is_minor) AS minor_edits,
      min(timestamp) AS min_timestamp, max(timestamp) AS max_timestamp,
      count_if(user_name IS NULL) AS hidden_contributor_edits, count_if(namespace = 0) AS main_namespace_revisions,
      count_if(content_hash IS NULL) AS hidden_text_revisions, count_if(comment IS NULL) AS hidden_comment_revisions,
      count(*) FILTER (user_id = 0) AS contributor_id_0_edits
    FROM wiki_revisions`,
  );
  const pages = `SELECT page_id, title, count(*) AS revisions FROM wiki_revisions GROUP BY ALL ORDER BY 3 DESC, 1`;
  const days = `
    SELECT *, count(*) OVER (PARTITION BY edits) AS tied_page_days FROM (
      SELECT page_id, title, timestamp::DATE::VARCHAR AS day, count(*) AS edits, ${EDITORS} AS editors
      FROM wiki_revisions GROUP BY ALL)
    ORDER BY edits DESC, page_id, day LIMIT 1`;
  return {
    ...totals,
    top_pages: await rows(lake, `${pages} LIMIT ${topPages}`),
    busiest_article_day: (await rows(lake, days))[0],
  };
}

describeSamples('wikiParse on real files', () => {
  const temp = useTemp();
  async function load(bytes, workflow = wikiParse) {
    const lake = temp.lake();
    const input = [write(temp.folder(), 'sample', bytes)];
    const result = await drive(workflow, lake, { input, links: true, asOf: 1.8e9 }, { publishEvery: 60 });
    const stored = await rows(lake, 'FROM wiki_revisions ORDER BY page_id, rev_id');
    return { counts: accounts(result), stored, rejects: await rows(lake, 'SELECT position FROM rejects') };
  }

  for (const [name, wiki] of Object.entries({
    [SNAP]: 'enwiki-20080103',
    [ANARCHISM]: 'enwiki',
    [AAWIKI]: 'aawiki',
    [GREEK]: 'elwikivoyage',
    'xml/commonswiki-multi-slot.xml': 'commonswiki',
    'xml/elwikivoyage-pages-articles-multistream.xml.bz2': 'elwikivoyage',
    'xml/elwikivoyage-stub-history.xml.gz': 'elwikivoyage',
    'xml/simplewiki-hidden-fields.xml': 'simplewiki',
  })) {
    it(`gives the reference figures for ${name}`, async () => {
      const expected = JSON.parse(readFileSync(sample('wiki/expected.json'), 'utf8')).files[name];
      const lake = temp.lake();
      const result = await drive(wikiParse, lake, { input: [sample(`wiki/${name}`)], links: false });
      const cut = expected.cut_record
        ? [textOf(name).indexOf(`REVISION 12 ${expected.cut_record.revision_id} `)]
        : [];
      assert.deepEqual(accounts(result), [
        expected.revisions + cut.length,
        expected.revisions,
        0,
        cut.length,
      ]);
      assert.deepEqual(result.collections, [wiki]);
      assert.deepEqual(
        await rows(lake, 'SELECT position FROM rejects'),
        cut.map((position) => ({ position })),
      );
      for (const [figure, value] of Object.entries(await figuresOf(lake, expected.top_pages.length)))
        if (name !== SNAP || figure in expected) assert.deepEqual(value, expected[figure], figure);
    });

    it(`gives the same rows for ${name} through bzip2 -1, split at every block`, async () => {
      const text = textOf(name);
      const packed = compress(text);
      const starts = [...findMagics(fileOf(packed), { start: 0, end: packed.length })].map((bit) => bit >> 3);
      const shortest = Math.min(packed.length, ...starts.slice(1).map((start, i) => start - starts[i]));
      const workflow = inUnits(revisionsSource, Math.ceil(packed.length / shortest));
      assert.deepEqual(await load(packed, workflow), await load(text));
    });
  }

  for (const name of [AAWIKI, GREEK]) {
    it(`finds the hashes that ${name} states, when they are taken out`, async () => {
      const text = textOf(name).toString();
      const bare = text.replace(/<sha1>\w*<\/sha1>/g, '').replace(/(<text [^>]*?)sha1="\w*"/g, '$1');
      assert.ok(text.includes('<sha1>') && !/<sha1>|<text [^>]*sha1/.test(bare));
      assert.deepEqual(await load(bare), await load(text));
    });
  }
});
