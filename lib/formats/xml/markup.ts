// Just enough XML for dumps, on bytes: tags, attributes and elements.
import { find, nameOf, startsWith } from '../../util/bytes.js';
import { BadRecord } from '../../util/errors.js';

export const LT = 0x3c;
const GT = 0x3e;
const SLASH = 0x2f;
const SPACE = 0x20;
const BANG = 0x21;
const QUOTE = 0x22;
const APOSTROPHE = 0x27;
const EQUALS = 0x3d;
const QUESTION = 0x3f;

const MAX_DEPTH = 64;

const isNameEnd = (byte: number | undefined): boolean =>
  byte === undefined || byte <= SPACE || byte === GT || byte === SLASH;

/** True where the tag at `at` is `opening`, such as `<row`, and not one with a longer name. */
export const isTag = (bytes: Buffer, at: number, opening: Buffer): boolean =>
  startsWith(bytes, at, opening) && isNameEnd(bytes[at + opening.length]);

/** True for a comment, a declaration or a CDATA section. */
export const isSpecial = (bytes: Buffer, at: number): boolean =>
  bytes[at + 1] === BANG || bytes[at + 1] === QUESTION;

/** The `<` after the one at `at`, passing over what a comment or CDATA section holds. -1 if there is none yet. */
export function nextMarkup(bytes: Buffer, at: number): number {
  let from = at + 1;
  if (bytes[at] === LT && bytes[from] === BANG) {
    const kind = bytes[at + 2];
    from = kind === 0x2d ? bytes.indexOf('-->', at + 4) : bytes.indexOf(kind === 0x5b ? ']]>' : '>', at + 2);
    if (from < 0) return -1;
  }
  return find(bytes, LT, from);
}

/** The name of the root element, in lower case, or undefined if the text does not start as XML does. */
export function rootOf(head: Buffer): string | undefined {
  if (!/^\uFEFF?\s*</.test(head.toString('utf8', 0, 4096))) return undefined;
  let at = head.indexOf(LT);
  while (at >= 0 && isSpecial(head, at)) at = nextMarkup(head, at);
  return at < 0
    ? undefined
    : /^<([A-Za-z][\w.:-]*)[\s/>]/.exec(head.toString('latin1', at, at + 200))?.[1]!.toLowerCase();
}

/** Calls `visit` with each attribute of the tag at `at`, and returns the offset after the tag. */
export function readTag(
  bytes: Buffer,
  at: number,
  limit: number,
  visit?: (name: string, start: number, end: number) => void,
): number {
  while (!isNameEnd(bytes[++at]));
  while (at < limit) {
    if (bytes[at] === GT) return at + 1;
    if (isNameEnd(bytes[at])) {
      at++;
      continue;
    }
    const name = at;
    while (at < limit && bytes[at] !== EQUALS && !isNameEnd(bytes[at])) at++;
    const nameEnd = at;
    while (at < limit && (bytes[at] === EQUALS || bytes[at]! <= SPACE)) at++;
    const end = bytes[at] === QUOTE || bytes[at] === APOSTROPHE ? find(bytes, bytes[at]!, at + 1) : -1;
    if (end < 0 || end >= limit) break;
    visit?.(nameOf(bytes, name, nameEnd), at + 1, end);
    at = end + 1;
  }
  throw new BadRecord('a tag is cut, or its quotes do not match');
}

export interface Element {
  name: string;
  /** Where its tag starts, its content starts and ends, and its closing tag ends. */
  at: number;
  start: number;
  end: number;
  after: number;
}

function nameAt(bytes: Buffer, at: number): string {
  let end = at;
  while (!isNameEnd(bytes[end])) end++;
  return nameOf(bytes, at, end);
}

/** Calls `visit` with each child of the element at `at`. Returns the offset after it, or -1 if it is open at `limit`. */
export function readChildren(
  bytes: Buffer,
  at: number,
  limit: number,
  visit: (child: Element) => void,
): number {
  const first = readTag(bytes, at, limit);
  if (bytes[first - 2] === SLASH) return first;
  const open: Element[] = [];
  for (let tag = find(bytes, LT, first); tag >= 0 && tag < limit; tag = nextMarkup(bytes, tag)) {
    if (isSpecial(bytes, tag)) continue;
    let element: Element | undefined;
    if (bytes[tag + 1] === SLASH) {
      const after = readTag(bytes, tag + 1, limit);
      const name = nameAt(bytes, tag + 2);
      element = open.pop();
      if (name !== (element?.name ?? nameAt(bytes, at + 1)))
        throw new BadRecord(`</${name.slice(0, 40)}> closes no open element`);
      if (!element) return after;
      element.end = tag;
      element.after = after;
    } else {
      const start = readTag(bytes, tag, limit);
      element = { name: nameAt(bytes, tag + 1), at: tag, start, end: start, after: start };
      if (bytes[start - 2] !== SLASH && open.push(element) > MAX_DEPTH)
        throw new BadRecord(`elements nest deeper than ${MAX_DEPTH}`);
    }
    if (open.length === 0) visit(element);
  }
  return -1;
}
