// The text of XML elements and attributes. It is lenient where dumps are known to break the rules, as with `&#x0E;`.
import { isUtf8 } from 'node:buffer';
import { startsWith, viewOf } from '../../util/bytes.js';
import { BadRecord } from '../../util/errors.js';

const TAB = 0x09;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const HASH = 0x23;
const AMP = 0x26;
const SEMICOLON = 0x3b;
const LT = 0x3c;

const CDATA = Buffer.from('<![CDATA[');

/** The five named references, by their first two letters. */
const NAMED = new Array<{ name: Buffer; byte: number } | undefined>(1 << 10).fill(undefined);
const slotOf = (bytes: Buffer, at: number): number => ((bytes[at]! & 31) << 5) | (bytes[at + 1]! & 31);
for (const [text, character] of Object.entries({ lt: '<', gt: '>', quot: '"', amp: '&', apos: "'" })) {
  const name = Buffer.from(`${text};`);
  NAMED[slotOf(name, 0)] = { name, byte: character.charCodeAt(0) };
}

/** Where the reference that `referenceAt` last read ends. */
let referenceEnd = 0;

/** The character that the reference at `at` stands for, or -1 where the `&` starts none. */
function referenceAt(bytes: Buffer, at: number): number {
  if (bytes[at + 1] !== HASH) {
    const named = NAMED[slotOf(bytes, at + 1)];
    if (!named || !startsWith(bytes, at + 1, named.name)) return -1;
    referenceEnd = at + 1 + named.name.length;
    return named.byte;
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

/** The top bit of each byte that is `&`, `<` or a control character. Only the lowest set bit is sure. */
function specialBytes(word: number): number {
  const amp = word ^ 0x26262626;
  const lt = word ^ 0x3c3c3c3c;
  return ((amp - 0x01010101) | (lt - 0x01010101) | (word - 0x20202020)) & ~word & 0x80808080;
}

/** Decodes the values in a stretch of XML. Each has a place of its own, so all stay valid until the next `of`. */
export class XmlText {
  private bytes: Buffer = Buffer.alloc(0);
  private view = viewOf(this.bytes);
  private out = Buffer.allocUnsafeSlow(0);
  private outView = viewOf(this.out);
  private outMemory = this.out.buffer;

  of(bytes: Buffer): this {
    [this.bytes, this.view] = [bytes, viewOf(bytes)];
    if (this.out.length < bytes.length) {
      this.out = Buffer.allocUnsafeSlow(2 * bytes.length);
      [this.outView, this.outMemory] = [viewOf(this.out), this.out.buffer];
    }
    return this;
  }

  /** The value's bytes, which the caller must check to be UTF-8. */
  decoded(start: number, end: number, isAttribute = false): Uint8Array {
    return new Uint8Array(this.outMemory, start, this.decode(start, end, isAttribute) - start);
  }

  text(start: number, end: number, isAttribute = false): string {
    const last = this.decode(start, end, isAttribute);
    const text = this.out.toString('utf8', start, last);
    if (text.includes('\uFFFD') && !isUtf8(this.out.subarray(start, last)))
      throw new BadRecord('the text is not UTF-8');
    return text;
  }

  /** What `read` makes of the value's bytes. */
  parsed<T>(start: number, end: number, read: (bytes: Buffer, start: number, end: number) => T): T {
    return read(this.out, start, this.decode(start, end, false));
  }

  /** Decodes references exactly once, and line ends as XML does. No value grows, so it fits where it stood. */
  private decode(start: number, end: number, isAttribute: boolean): number {
    const { bytes, view, out, outView } = this;
    let to = start;
    for (let at = start; at < end;) {
      while (at + 4 <= end) {
        const word = view.getInt32(at, true);
        outView.setInt32(to, word, true);
        const special = specialBytes(word);
        if (special !== 0) {
          const plain = (31 - Math.clz32(special & -special)) >> 3;
          at += plain;
          to += plain;
          break;
        }
        at += 4;
        to += 4;
      }
      if (at === end) break;
      const byte = bytes[at++]!;
      if (byte === AMP) {
        const code = referenceAt(bytes, at - 1);
        if (code < 0x80) out[to++] = code < 0 ? byte : code;
        else to += out.write(String.fromCodePoint(withLowSurrogate(bytes, code)), to);
        if (code >= 0) at = referenceEnd;
      } else if (byte === LT) {
        const isData = startsWith(bytes, at - 1, CDATA);
        const close = bytes.indexOf(isData ? ']]>' : '-->', at);
        if (close < 0 || close >= end) throw new BadRecord('text holds a tag');
        if (isData) to += bytes.copy(out, to, at - 1 + CDATA.length, close);
        at = close + 3;
      } else {
        if (byte === CR && bytes[at] === LF) at++;
        const isBreak = byte === CR || byte === LF;
        out[to++] = isAttribute && (isBreak || byte === TAB) ? SPACE : isBreak ? LF : byte;
      }
    }
    return to;
  }
}
