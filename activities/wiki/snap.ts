import { xxh64 } from '@node-rs/xxhash';
import type { RecordReader } from '../ingest/source.js';
import { startsWith } from '../io/bytes.js';
import { BadRecord, quoted } from '../io/errors.js';
import { MORE } from '../io/records.js';
import type { Row } from '../lake/table.js';
import { parseTimestamp, wholeNumber } from './fields.js';
import { namespaceOf } from './namespaces.js';
import type { RevisionColumns } from './table.js';

const LF = 0x0a;
const SPACE = 0x20;

const LINK_LISTS = [
  'category',
  'image',
  'main',
  'talk',
  'user',
  'user_talk',
  'other',
  'external',
  'template',
] as const;
const LINK_COLUMNS = LINK_LISTS.map((list) => `${list}_links` as const);

/** The lines of a record, in order. A blank line follows them. */
const TAGS = ['revision', ...LINK_LISTS, 'comment', 'minor', 'textdata'].map((tag) =>
  Buffer.from(tag.toUpperCase()),
);
const [REVISION, FIRST_LINKS, COMMENT, MINOR, TEXTDATA] = [0, 1, 10, 11, 12];

const RECORD_START = Buffer.from('REVISION ');
const NEXT_RECORD = Buffer.from('\nREVISION ');
const FIELDS = /^(\d{1,15}) (\d{1,15}) ([^ ]+) (\d{4}-[^ ]+) ([^ ]*) ([^ ]*)$/;

export interface SnapOptions {
  links: boolean;
  /** For titles with no prefix. */
  namespace: number;
}

export const hasSnapRecord = (head: Buffer): boolean => /^\uFEFF?REVISION \d+ \d+ /m.test(head.toString());

/** Reads SNAP's 14-line records. It makes strings only of the fields that are kept. */
export class SnapReader implements RecordReader<RevisionColumns> {
  /** Where each line of the record in hand starts, and where the last one ends plus one. */
  private readonly lines = new Array<number>(TAGS.length + 1).fill(0);

  constructor(private readonly options: SnapOptions) {}

  guess(bytes: Buffer, atEnd: boolean): number {
    if (startsWith(bytes, 0, RECORD_START)) return 0;
    const found = bytes.indexOf(NEXT_RECORD);
    return found >= 0 ? found + 1 : atEnd ? bytes.length : MORE;
  }

  /** A record ends after its TEXTDATA line and any blank ones, or early at a REVISION line. */
  next(bytes: Buffer, start: number, atEnd: boolean): number {
    const needed = atEnd ? 0 : RECORD_START.length;
    for (let line = start; ;) {
      const isLast = startsWith(bytes, line, TAGS[TEXTDATA]!);
      line = bytes.indexOf(LF, line) + 1;
      if (line === 0) return atEnd ? bytes.length : MORE;
      if (isLast) while (bytes[line]! <= SPACE) line++;
      if (line + needed > bytes.length) return MORE;
      if (isLast || startsWith(bytes, line, RECORD_START)) return line;
    }
  }

  parse(bytes: Buffer, bounds: number[]): (i: number) => Row<RevisionColumns> {
    return (i) => {
      const [start, end] = [bounds[i]!, bounds[i + 1]!];
      if (this.findLines(bytes, start, end) === TAGS.length) return this.row(bytes);

      // An editor may have changed line ends or added blanks, which must not change the fingerprint.
      const lines = bytes.toString('latin1', start, end).split('\n').map(trimBlanks).filter(Boolean);
      const tidy = Buffer.from(`${lines.join('\n')}\n`, 'latin1');
      const found = this.findLines(tidy, 0, tidy.length);
      if (found === TAGS.length) return this.row(tidy);
      throw new BadRecord(
        found === lines.length
          ? `the record is cut after ${found} of its ${TAGS.length} lines`
          : `line ${found + 1} of the record starts with ${quoted(Buffer.from(lines[found]!, 'latin1').toString())}, not ${TAGS[found]!.toString()}`,
      );
    };
  }

  /** Fills `lines`, and returns how many are as they should be. */
  private findLines(bytes: Buffer, start: number, end: number): number {
    const { lines } = this;
    lines[0] = start;
    for (let i = 0; i < TAGS.length; i++) {
      const line = lines[i]!;
      const tag = TAGS[i]!;
      const after = bytes[line + tag.length];
      if (!startsWith(bytes, line, tag) || (after !== SPACE && after !== LF)) return i;
      const lineEnd = after === LF ? line + tag.length : bytes.indexOf(LF, line);
      if (lineEnd < 0 || lineEnd >= end || isBlank(bytes[lineEnd - 1]!)) return i;
      lines[i + 1] = lineEnd + 1;
    }
    return TAGS.length;
  }

  private value(bytes: Buffer, line: number): string {
    return bytes.toString('utf8', this.lines[line]! + TAGS[line]!.length + 1, this.lines[line + 1]! - 1);
  }

  private row(bytes: Buffer): Row<RevisionColumns> {
    const fields = FIELDS.exec(this.value(bytes, REVISION));
    if (!fields)
      throw new BadRecord('the REVISION line is not: page id, revision id, title, time, user, user id');
    const timestamp = parseTimestamp(fields[4]!);
    const [user, userId] = [fields[5]!, fields[6]!];
    const anonymous = user.startsWith('ip:');
    const minor = this.value(bytes, MINOR);
    if (minor !== '0' && minor !== '1') throw new BadRecord(`MINOR is ${quoted(minor)}, not 0 or 1`);
    const words = wholeNumber(this.value(bytes, TEXTDATA), 'TEXTDATA');
    const title = fields[3]!.replaceAll('_', ' ');
    const links = bytes.subarray(this.lines[FIRST_LINKS], this.lines[COMMENT]);

    const row: Row<RevisionColumns> = {
      page_id: +fields[1]!,
      rev_id: +fields[2]!,
      title,
      namespace: namespaceOf(title) ?? this.options.namespace,
      timestamp,
      user_name: (anonymous ? user.slice('ip:'.length) : user).replaceAll('_', ' '),
      user_id: anonymous ? null : wholeNumber(userId, 'the user id'),
      is_anonymous: anonymous,
      is_temporary: false,
      comment: this.value(bytes, COMMENT),
      is_minor: minor === '1',
      word_count: words,
      content_hash: xxh64(links, BigInt(words)).toString(16).padStart(16, '0'),
    };
    if (this.options.links)
      LINK_COLUMNS.forEach((column, i) => (row[column] = this.value(bytes, FIRST_LINKS + i)));
    return row;
  }
}

const isBlank = (code: number): boolean => code === SPACE || code === 0x09 || code === 0x0d;

/** Not `trimEnd`, which on raw bytes would also take 0xA0, the end of many UTF-8 letters. */
function trimBlanks(line: string): string {
  let end = line.length;
  while (isBlank(line.charCodeAt(end - 1))) end--;
  return line.slice(0, end);
}
