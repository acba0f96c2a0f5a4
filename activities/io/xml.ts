// Just enough XML for dumps, on bytes. It is lenient where dumps are known to break the rules, as with `&#x0E;`.
import { isUtf8 } from 'node:buffer';
import { startsWith } from './bytes.js';
import { BadRecord } from './errors.js';

export const LT = 0x3c;
const GT = 0x3e;
const SLASH = 0x2f;
const TAB = 0x09;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const BANG = 0x21;
const QUOTE = 0x22;
const HASH = 0x23;
const AMP = 0x26;
const APOSTROPHE = 0x27;
const SEMICOLON = 0x3b;
const EQUALS = 0x3d;
const QUESTION = 0x3f;

const MOST_DEPTH = 64;
const CDATA = Buffer.from('<![CDATA[');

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
  return bytes.indexOf(LT, from);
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
    const end = bytes[at] === QUOTE || bytes[at] === APOSTROPHE ? bytes.indexOf(bytes[at]!, at + 1) : -1;
    if (end < 0 || end >= limit) break;
    visit?.(bytes.toString('latin1', name, nameEnd), at + 1, end);
    at = end + 1;
  }
  throw new BadRecord('a tag is cut, or its quotes do not match');
}

let scratch = Buffer.allocUnsafe(1 << 16);

const NAMED = Object.entries({ 'lt;': '<', 'gt;': '>', 'quot;': '"', 'amp;': '&', 'apos;': "'" }).map(
  ([name, character]) => ({ name: Buffer.from(name), byte: character.charCodeAt(0) }),
);

/** Where the reference that `referenceAt` last read ends. */
let referenceEnd = 0;

/** The character that the reference at `at` stands for, or -1 where the `&` starts none. */
function referenceAt(bytes: Buffer, at: number): number {
  if (bytes[at + 1] !== HASH) {
    for (const { name, byte } of NAMED) {
      if (!startsWith(bytes, at + 1, name)) continue;
      referenceEnd = at + 1 + name.length;
      return byte;
    }
    return -1;
  }
  const radix = (bytes[at + 2]! | 0x20) === 0x78 ? 16 : 10;
  const first = at + (radix === 16 ? 3 : 2);
  let code = 0;
  let i = first;
  for (; bytes[i] !== SEMICOLON; i++) {
    const byte = bytes[i] ?? 0;
    const digit = byte <= 0x39 ? byte - 0x30 : byte >= 0x41 ? (byte | 0x20) - 0x57 : -1;
    if (digit < 0 || digit >= radix || (code = code * radix + digit) > 0x10ffff) return -1;
  }
  referenceEnd = i + 1;
  return i === first ? -1 : code;
}

/** Some writers spell a character past U+FFFF as two references. */
function withLowSurrogate(bytes: Buffer, high: number): number {
  const end = referenceEnd;
  const low = high >> 10 === 0x36 && bytes[end] === AMP ? referenceAt(bytes, end) : -1;
  if (low >> 10 === 0x37) return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
  referenceEnd = end;
  return high;
}

/** Decodes references exactly once, and line ends as XML does. The result is valid until the next call. */
export function unescaped(bytes: Buffer, start: number, end: number, isAttribute = false): Buffer {
  if (scratch.length < end - start) scratch = Buffer.allocUnsafe(2 * (end - start));
  const out = scratch;
  let length = 0;
  for (let at = start; at < end;) {
    const byte = bytes[at++]!;
    if (byte > LT || (byte >= SPACE && byte !== AMP && byte !== LT)) {
      out[length++] = byte;
    } else if (byte === AMP) {
      const code = referenceAt(bytes, at - 1);
      if (code < 0x80) out[length++] = code < 0 ? byte : code;
      else length += out.write(String.fromCodePoint(withLowSurrogate(bytes, code)), length);
      if (code >= 0) at = referenceEnd;
    } else if (byte === LT) {
      const isData = startsWith(bytes, at - 1, CDATA);
      const close = bytes.indexOf(isData ? ']]>' : '-->', at);
      if (close < 0 || close >= end) throw new BadRecord('text holds a tag');
      if (isData) length += bytes.copy(out, length, at - 1 + CDATA.length, close);
      at = close + 3;
    } else {
      if (byte === CR && bytes[at] === LF) at++;
      const isBreak = byte === CR || byte === LF;
      out[length++] = isAttribute && (isBreak || byte === TAB) ? SPACE : isBreak ? LF : byte;
    }
  }
  return out.subarray(0, length);
}

export function xmlText(bytes: Buffer, start: number, end: number, isAttribute = false): string {
  const decoded = unescaped(bytes, start, end, isAttribute);
  if (!isUtf8(decoded)) throw new BadRecord('the text is not UTF-8');
  return decoded.toString();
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
  return bytes.toString('latin1', at, end);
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
  for (let tag = bytes.indexOf(LT, first); tag >= 0 && tag < limit; tag = nextMarkup(bytes, tag)) {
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
      if (bytes[start - 2] !== SLASH && open.push(element) > MOST_DEPTH)
        throw new BadRecord(`elements nest deeper than ${MOST_DEPTH}`);
    }
    if (open.length === 0) visit(element);
  }
  return -1;
}
