import { basename } from 'node:path';
import { rootOf } from '../../lib/formats/xml/markup.js';
import { bomBytes } from '../../lib/util/bytes.js';
import { OtherContent, UserError, WrongFormat } from '../../lib/util/errors.js';
import { parseFiles } from '../ingest/activities.js';
import { finishLoad } from '../ingest/finish.js';
import type { FileSource, Format, Inspected, Layout } from '../ingest/source.js';
import { refuseOtherWikis } from './clash.js';
import { namespaceOfFile } from './namespaces.js';
import { siteOf } from './site.js';
import { hasSnapRecord, LINK_COLUMNS, SnapReader, type SnapOptions } from './snap.js';
import { revisionsTable, type RevisionColumns } from './table.js';
import { MediaWikiReader, type XmlOptions } from './xml.js';

/** The snapshot's fingerprints cannot be compared with a dump's SHA-1s, so it is a wiki of its own. */
const SNAP_WIKI = 'enwiki-20080103';
const ADVICE = `wikiParse reads MediaWiki XML dumps, and SNAP's edit history such as ${SNAP_WIKI}.main.bz2.`;
const PREFIX_ADVICE =
  "Load the original dump, or write the file without one. In Python's ElementTree, call register_namespace('', ADDRESS) first.";
const UNIT_BYTES = 128 << 20;
const FIRST_SCHEMA_WITH_REDIRECTS = 4;

export interface WikiParseOptions {
  input: string[];
  wiki?: string;
  links: boolean;
  /** In seconds since 1970. */
  asOf?: number;
}

const snap: Format<Layout & SnapOptions, RevisionColumns> = {
  table: revisionsTable,
  version: 1,
  unitBytes: UNIT_BYTES,
  lacks: ({ links }) => [
    'parent_id',
    'text_bytes',
    'is_redirect',
    'change_tags',
    ...(links ? [] : LINK_COLUMNS),
  ],
  reader: (layout) => new SnapReader(layout),
};

const xml: Format<Layout & XmlOptions, RevisionColumns> = {
  table: revisionsTable,
  version: 2,
  unitBytes: UNIT_BYTES,
  lacks: ({ namespaces, hasRedirectsWithoutNs }) => [
    ...['word_count', 'change_tags', ...LINK_COLUMNS],
    // Only the layout of a schema without `<ns>` lists namespaces.
    ...(Object.keys(namespaces).length > 0 && !hasRedirectsWithoutNs ? ['is_redirect'] : []),
  ],
  reader: (layout, page, name) => new MediaWikiReader(layout, name, page),
};

/** The 11 of schema 0.11, or 0 where the root element does not say. */
function schemaOf(head: Buffer): number {
  const root = /<mediawiki\s[^>]*?(?:\bversion\s*=\s*["']|\/export-)0\.(\d+)/.exec(head.toString('latin1'));
  return Number(root?.[1] ?? 0);
}

function xmlLayout(file: Inspected, head: Buffer, wiki: string | undefined): Layout & XmlOptions {
  if (head.includes('<logitem>') && !head.includes('<page>'))
    throw new OtherContent(file.name, 'it holds log entries, not pages', ADVICE);
  const { name, marks, facts, namespaces } = siteOf(head);
  const collection = wiki ?? name;
  if (!collection)
    throw new UserError(`${file.name} does not say which wiki it is from.\nName it: --wiki NAME.`);
  return {
    format: 'xml',
    collection,
    kind: 'xml',
    marks,
    headerBytes: 0,
    site: facts,
    namespaces,
    hasRedirectsWithoutNs: schemaOf(head) >= FIRST_SCHEMA_WITH_REDIRECTS && !head.includes('<ns>'),
  };
}

function snapLayout(
  file: Inspected,
  head: Buffer,
  { wiki = SNAP_WIKI, links }: WikiParseOptions,
): Layout & SnapOptions {
  const name = basename(file.member || file.path);
  if (/[._-]redirects?(\.|$)/i.test(name) || (/redirect/i.test(name) && !hasSnapRecord(head))) {
    throw new OtherContent(file.name, "it is one of SNAP's redirect files", ADVICE);
  }
  if (!hasSnapRecord(head))
    throw new WrongFormat(
      file.name,
      'it has no <mediawiki> element and no SNAP REVISION line near its start',
      ADVICE,
    );
  const bom = bomBytes(head);
  const headerBytes = bom + /^[ \t\r\n]*/.exec(head.toString('latin1', bom))![0].length;
  return {
    format: 'snap',
    collection: wiki,
    kind: 'snap',
    headerBytes,
    links,
    namespace: namespaceOfFile(name),
  };
}

export const revisionsSource: FileSource<WikiParseOptions> = {
  name: 'wikiParse',
  table: revisionsTable,
  advice: ADVICE,
  formats: { snap, xml },
  check: refuseOtherWikis,
  wants: (member) => !/(^|\/)\._/.test(member),

  async inspect(file, options) {
    const head = await file.head(1 << 16);
    const root = rootOf(head);
    if (root?.endsWith(':mediawiki'))
      throw new WrongFormat(file.name, `its tags have a namespace prefix, as in <${root}>`, PREFIX_ADVICE);
    return root === 'mediawiki' ? xmlLayout(file, head, options.wiki) : snapLayout(file, head, options);
  },
};

/**
 * Turns a batch of units into staged rows, with `MediaWikiReader` or `SnapReader`. `revisionsSource` says which
 * reads what.
 */
export const parseRevisions = parseFiles;

export const finishRevisions = finishLoad;
