import { hash } from 'node:crypto';
import type { RecordReader } from '../ingest/source.js';
import { BadRecord, quoted } from '../io/errors.js';
import { MORE, type Context } from '../io/records.js';
import { XmlText } from '../io/xml-text.js';
import { isSpecial, isTag, LT, nextMarkup, readChildren, readTag, type Element } from '../io/xml.js';
import type { Row } from '../lake/table.js';
import { readTimestamp, readUserId, wholeNumber, type NumberReader } from './fields.js';
import type { RevisionColumns } from './table.js';

const PAGE = Buffer.from('<page');
const TITLE = Buffer.from('<title');
const REVISION = Buffer.from('<revision');
const REVISION_END = Buffer.from('</revision');
const PAGE_END = Buffer.from('</page');
const ROOT_END = Buffer.from('</mediawiki');

/** Logged-out editors of wikis that no longer show addresses. */
const TEMPORARY = /^~\d{4}-[\d-]+$/;

const readPageId = wholeNumber('the page id');
const readRevisionId = wholeNumber('the revision id');
const readParentId = wholeNumber('the parent id');

type Revision = Row<RevisionColumns>;

export interface XmlOptions {
  /** By title prefix, for the old schemas that have no `<ns>`. */
  namespaces: Record<string, number>;
}

/** MediaWiki's form of a SHA-1. */
const base36 = (text: Uint8Array): string =>
  BigInt(`0x${hash('sha1', text)}`)
    .toString(36)
    .padStart(31, '0');

function attributesOf(bytes: Buffer, element: Element): Record<string, string | undefined> {
  const attributes: Record<string, string> = {};
  readTag(
    bytes,
    element.at,
    element.start,
    (name, start, end) => (attributes[name] = bytes.toString('latin1', start, end)),
  );
  return attributes;
}

const textOf = (values: XmlText, { start, end }: Element): string => values.text(start, end);

const numberOf = (values: XmlText, { start, end }: Element, read: NumberReader): number =>
  values.parsed(start, end, read);

function readEditor(bytes: Buffer, values: XmlText, contributor: Element, row: Revision): void {
  readChildren(bytes, contributor.at, contributor.after, (child) => {
    if (child.name === 'id' && child.end > child.start) row.user_id = numberOf(values, child, readUserId);
    if (child.name !== 'username' && child.name !== 'ip') return;
    const name = textOf(values, child);
    row.user_name = name || null;
    row.is_anonymous = child.name === 'ip';
    row.is_temporary = child.name === 'username' && TEMPORARY.test(name);
  });
  if (row.is_anonymous) row.user_id = null;
}

/** The text is touched only where the dump leaves out its hash or its size. */
function readContent(bytes: Buffer, values: XmlText, text: Element, row: Revision): void {
  const { bytes: size = '', sha1, deleted, id, location } = attributesOf(bytes, text);
  row.text_bytes = /^\d+$/.test(size) ? Number(size) : null;
  row.content_hash = deleted === undefined ? row.content_hash || sha1 || null : null;
  const isStub =
    text.end === text.start && row.text_bytes !== 0 && (row.text_bytes ?? id ?? location) !== undefined;
  if (deleted !== undefined || isStub || (row.content_hash && row.text_bytes !== null)) return;
  const content = values.decoded(text.start, text.end);
  row.text_bytes ??= content.length;
  row.content_hash ??= base36(content);
}

/**
 * Reads MediaWiki's export XML. One page can be gigabytes, so a record is a page's opening or one revision, and runs
 * to the next of those. Any other element after a revision starts a record too, since it may be what is left of one.
 * Text holds no raw `<`, so one search passes over all of it.
 */
export class MediaWikiReader implements RecordReader<RevisionColumns> {
  private readonly values = new XmlText();
  private isClosed = false;

  constructor(
    private readonly options: XmlOptions,
    /** The page in hand: null outside any, and undefined while it is unknown. */
    public context?: Context,
  ) {}

  guess(bytes: Buffer, atEnd: boolean): number {
    return this.firstRecord(bytes, bytes.indexOf(LT), atEnd);
  }

  next(bytes: Buffer, start: number, atEnd: boolean): number {
    return this.firstRecord(bytes, nextMarkup(bytes, start), atEnd);
  }

  parse(bytes: Buffer, bounds: number[]): (i: number) => Revision | undefined {
    this.values.of(bytes);
    return (i) => {
      const [start, end] = [bounds[i]!, bounds[i + 1]!];
      let rest = start;
      try {
        if (isTag(bytes, start, PAGE)) return void this.openPage(bytes, start, end);
        if (!isTag(bytes, start, REVISION)) return void this.passOver(bytes, start, end);
        const row: Revision = { ...this.context, is_minor: false, comment: '' };
        rest = this.readRevision(bytes, start, end, row);
        return row;
      } finally {
        this.readClosingTags(bytes, rest, end);
      }
    };
  }

  end(): void {
    if (!this.isClosed) throw new BadRecord('the file is cut: it ends without </mediawiki>');
  }

  private firstRecord(bytes: Buffer, from: number, atEnd: boolean): number {
    let hasEnded = false;
    for (let at = from; at >= 0; at = nextMarkup(bytes, at)) {
      if (!atEnd && at + ROOT_END.length >= bytes.length) return MORE;
      if (isTag(bytes, at, REVISION) || isTag(bytes, at, PAGE)) return at;
      if (!hasEnded) hasEnded = isTag(bytes, at, REVISION_END);
      else if (!isSpecial(bytes, at) && !isTag(bytes, at, PAGE_END) && !isTag(bytes, at, ROOT_END)) return at;
    }
    return atEnd ? bytes.length : MORE;
  }

  /** The site's information and unknown elements are no records, but the remains of a page or a revision count. */
  private passOver(bytes: Buffer, start: number, end: number): void {
    if (isTag(bytes, start, TITLE)) this.context = null;
    for (let at = start; at >= 0 && at < end; at = nextMarkup(bytes, at))
      if (isTag(bytes, at, REVISION_END)) throw new BadRecord('the revision has lost its start');
  }

  private readClosingTags(bytes: Buffer, from: number, end: number): void {
    this.isClosed = false;
    for (let at = bytes.indexOf(LT, from); at >= 0 && at < end; at = nextMarkup(bytes, at)) {
      if (isTag(bytes, at, PAGE_END)) this.context = null;
      if (isTag(bytes, at, ROOT_END)) this.isClosed = true;
    }
  }

  private openPage(bytes: Buffer, start: number, end: number): void {
    this.context = null;
    const found: Record<string, string | undefined> = {};
    readChildren(bytes, start, end, (child) => {
      if (['title', 'ns', 'id'].includes(child.name)) found[child.name] ??= textOf(this.values, child);
    });
    const { title, ns, id } = found;
    if (!title || !id) throw new BadRecord('the page has no title or no id');
    if (ns !== undefined && !/^\s*-?\d{1,9}\s*$/.test(ns))
      throw new BadRecord(`the namespace is ${quoted(ns)}, not a number`);
    const prefix = title.slice(0, Math.max(0, title.indexOf(':')));
    const byPrefix = Object.hasOwn(this.options.namespaces, prefix) ? this.options.namespaces[prefix]! : 0;
    this.context = {
      page_id: readPageId(Buffer.from(id), 0, Buffer.byteLength(id)),
      title: title.replaceAll('_', ' '),
      namespace: ns === undefined ? byPrefix : Number(ns),
    };
  }

  /** Fills `row`, and returns the offset after the revision. */
  private readRevision(bytes: Buffer, start: number, end: number, row: Revision): number {
    const { values } = this;
    let text: Element | undefined;
    const after = readChildren(bytes, start, end, (child) => {
      switch (child.name) {
        case 'id':
          if (row.rev_id !== undefined) throw new BadRecord('two revisions run into each other');
          return void (row.rev_id = numberOf(values, child, readRevisionId));
        case 'parentid':
          if (child.end === child.start) return;
          return void (row.parent_id = numberOf(values, child, readParentId));
        case 'timestamp':
          return void (row.timestamp = numberOf(values, child, readTimestamp));
        case 'contributor':
          return readEditor(bytes, values, child, row);
        case 'minor':
          return void (row.is_minor = true);
        case 'comment':
          return void (row.comment =
            attributesOf(bytes, child).deleted === undefined ? textOf(values, child) : null);
        case 'sha1':
          return void (row.content_hash = textOf(values, child).trim());
        case 'text':
          return void (text ??= child);
      }
    });
    if (after < 0) throw new BadRecord('the revision is cut: it has no </revision>');
    if (row.rev_id === undefined || row.timestamp === undefined)
      throw new BadRecord('the revision has no id or no timestamp');
    if (text) readContent(bytes, values, text, row);
    row.content_hash ||= null;
    // Last, so that any other fault has the same reason whether or not the unit knew its page.
    if (this.context === null) throw new BadRecord('the revision is in no page, or in a damaged one');
    return after;
  }
}
