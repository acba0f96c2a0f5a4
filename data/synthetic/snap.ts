import { Random, times } from './random.js';
import { capitalize, madeUpWord, NON_ASCII, words } from './words.js';

export const DAY = 86_400;
const FIRST_SECOND = Date.UTC(2001, 0, 16) / 1000;
export const LAST_SECOND = Date.UTC(2008, 0, 4) / 1000 - 1;
const VOCABULARY = 200_000;

/** Tuned so that `bzip2 -9` gives about 25:1, since the ratio sets a decoder's speed. */
const LINKS_CHANGED_PER_EDIT = 11;

const TITLE_ENDINGS = words(`River Valley theory language Island War Railway Treaty dynasty University
  County Festival (album) (novel) (film) Mountains Bridge Museum effect Republic`);
const SECTIONS = words('History Overview Geography Criticism References Legacy Etymology Economy');
const COMMENTS = ['typo', 'copyedit', 'added a source', 'expanded', 'fixed links', 'see "talk", please'];
export const REVERT_COMMENTS = [
  'rv vandalism',
  'Reverted Vandalism',
  'rvv',
  'revert to last good version',
  '',
];
export const WAR_COMMENTS = [
  'rv POV',
  'restore sourced text',
  'rv, see talk',
  'stop reverting',
  'rv vandalism',
];
const PUBLIC_OCTETS = times(223, (index) => index + 1).filter(
  (octet) => ![10, 100, 127, 169, 172, 192].includes(octet),
);

export function title(index: number): string {
  const ending = index % 97 === 0 ? NON_ASCII : TITLE_ENDINGS;
  return `${capitalize(madeUpWord(index))}_${ending[index % ending.length]}`;
}

interface ListKind {
  tag: string;
  meanLength: number;
  link: (name: string) => string;
}

const bare = (name: string): string => name;
const LIST_KINDS: ListKind[] = [
  { tag: 'CATEGORY', meanLength: 3, link: bare },
  { tag: 'IMAGE', meanLength: 2, link: (name) => `${name}.jpg` },
  { tag: 'MAIN', meanLength: 119, link: bare },
  { tag: 'TALK', meanLength: 0.1, link: bare },
  { tag: 'USER', meanLength: 0.1, link: bare },
  { tag: 'USER_TALK', meanLength: 0.1, link: bare },
  { tag: 'OTHER', meanLength: 9, link: (name) => `Xx:${name}` },
  { tag: 'EXTERNAL', meanLength: 8, link: (name) => `http://example.org/${name}.html` },
  { tag: 'TEMPLATE', meanLength: 5, link: bare },
];

/** Never changed in place: a revert is a return to an earlier object, and unedited lines are reused. */
interface Content {
  lists: { kind: ListKind; links: string[]; line: string }[];
  wordCount: number;
}

interface Edit {
  content: Content;
  /** The record's two user fields. */
  editor: string;
  comment: string;
}

function linkList(kind: ListKind, links: string[]): Content['lists'][number] {
  return { kind, links, line: links.length ? `${kind.tag} ${links.join(' ')}\n` : `${kind.tag}\n` };
}

const linkTargets: (string | undefined)[] = new Array<undefined>(VOCABULARY + 1);

function newLink(random: Random, kind: ListKind): string {
  const rank = random.zipf(VOCABULARY);
  return kind.link((linkTargets[rank] ??= title(rank)));
}

function firstContent(random: Random): Content {
  const lists = LIST_KINDS.map((kind) =>
    linkList(
      kind,
      times(random.skewed(kind.meanLength, 0.4), () => newLink(random, kind)),
    ),
  );
  return { lists, wordCount: 20 + random.skewed(1500, 0.7) };
}

function drift(random: Random, content: Content): Content {
  const lists = content.lists.map((list) => {
    // The long list changes in most edits, the others seldom.
    if (!random.chance(list.kind.meanLength / 140)) return list;
    const links = list.links.slice();
    for (let left = random.gap(LINKS_CHANGED_PER_EDIT); left > 0; left--) {
      // Adding is likelier while the list is short, which keeps the record size steady.
      const adds = random.chance(list.kind.meanLength / (list.kind.meanLength + links.length));
      if (adds) links.splice(random.between(0, links.length), 0, newLink(random, list.kind));
      else links.splice(random.between(0, links.length - 1), 1);
    }
    return linkList(list.kind, links);
  });
  return { lists, wordCount: Math.max(1, content.wordCount + random.between(-30, 40)) };
}

export const registered = (id: number): string => `user${id} ${id}`;

export function anonymous(random: Random): string {
  const address = random.chance(0.02)
    ? `host${random.between(1, 9999)}.example.net`
    : [random.pick(PUBLIC_OCTETS), ...times(3, () => random.between(1, 254))].join('.');
  return `ip:${address} ip:${address}`;
}

export const anyRegistered = (random: Random): string => registered(random.zipf(1_000_000));

export function ordinaryComment(random: Random): string {
  if (random.chance(0.3)) return '';
  const subject = random.chance(0.03) ? random.pick(NON_ASCII) : madeUpWord(random.zipf(VOCABULARY));
  const section = random.chance(0.4) ? `/* ${random.pick(SECTIONS)} */ ` : '';
  return `${section}${random.pick(COMMENTS)} [[${subject}]]`;
}

/** Endless everyday editing, in which some anonymous edits are vandalism that the next edit reverts. */
function* ordinaryEdits(random: Random, start: Content): Generator<Edit, never> {
  for (let content = start; ;) {
    if (random.chance(0.05)) {
      yield { content: drift(random, content), editor: anonymous(random), comment: '' };
      yield { content, editor: anyRegistered(random), comment: random.pick(REVERT_COMMENTS) };
    }
    content = drift(random, content);
    const editor = random.chance(0.25) ? anonymous(random) : anyRegistered(random);
    yield { content, editor, comment: ordinaryComment(random) };
  }
}

/** Two camps, of one to three editors each, that restore their own version in turn. */
function* warEdits(random: Random, start: Content): Generator<Edit, never> {
  const firstId = random.between(1, 1_000_000);
  const campSize = random.between(1, 3);
  const versions = [{ ...drift(random, start), wordCount: start.wordCount + 50 }, start];
  for (;;) {
    for (const [camp, content] of versions.entries()) {
      const editor = registered(firstId + camp * campSize + random.between(0, campSize - 1));
      yield { content, editor, comment: random.pick(WAR_COMMENTS) };
    }
  }
}

/** One page's edits with their times. Some pages have one busy day, and half of those days are wars. */
function* history(random: Random): Generator<[Edit, number]> {
  const count = Math.max(1, random.skewed(38, 1.4));
  // Most pages are young, as the wiki grew.
  const created = LAST_SECOND - (LAST_SECOND - FIRST_SECOND) * random.fraction() ** 2;
  const busyAfter = count >= 20 && random.chance(0.12) ? random.between(1, count - 1) : 0;
  let edits = ordinaryEdits(random, firstContent(random));
  let position = 0;
  let notBefore = created;
  for (const drawn of random.ascending(count, created, LAST_SECOND)) {
    const at = Math.max(drawn, Math.floor(notBefore));
    let edit = edits.next().value;
    // The real file is in id order, and its clock sometimes steps back.
    yield [edit, random.chance(0.004) ? Math.max(FIRST_SECOND, at - random.between(1, 60 * DAY)) : at];
    if (++position !== busyAfter) continue;

    const busyEdits = (random.chance(0.5) ? warEdits : ordinaryEdits)(random, edit.content);
    const endOfDay = at - (at % DAY) + DAY - 1;
    for (notBefore of random.ascending(random.between(12, 60), at, endOfDay)) {
      edit = busyEdits.next().value;
      yield [edit, notBefore];
    }
    edits = ordinaryEdits(random, edit.content);
  }
}

/**
 * Synthetic Wikipedia history in SNAP's format, one whole 14-line record a string. It ends after
 * `revisions` records or once `bytes` of UTF-8 are out, whichever is first; with neither, it never ends.
 */
export function* snapRecords(options: {
  seed: number;
  revisions?: number;
  bytes?: number;
}): Generator<string> {
  const random = new Random(options.seed);
  let { revisions: revisionsLeft = Infinity, bytes: bytesLeft = Infinity } = options;
  for (let pageId = random.gap(5), revId = 1000; ; pageId += random.gap(5)) {
    const pageTitle = title(pageId);
    for (const [{ content, editor, comment }, at] of history(random)) {
      if (revisionsLeft-- <= 0 || bytesLeft <= 0) return;
      revId += random.gap(2);
      const timestamp = `${new Date(at * 1000).toISOString().slice(0, 19)}Z`;
      let record = `REVISION ${pageId} ${revId} ${pageTitle} ${timestamp} ${editor}\n`;
      for (const list of content.lists) record += list.line;
      record += comment ? `COMMENT ${comment}\n` : 'COMMENT\n';
      record += `MINOR ${random.chance(0.25) ? 1 : 0}\nTEXTDATA ${content.wordCount}\n\n`;
      bytesLeft -= Buffer.byteLength(record);
      yield record;
    }
  }
}
