import { viewOf } from '../../lib/util/bytes.js';
import { foldCase, MAY_BE_IN_TOKEN, termOf, tokenEnd } from './tokens.js';
import { ABSENT, LONGEST_KEY, WordCache } from './word-cache.js';

/** Counted like a term, which spares the hot loop a test, and never reported. */
const NO_TERM = 0;

function doubled(values: Uint32Array): Uint32Array<ArrayBuffer> {
  const larger = new Uint32Array(2 * values.length);
  larger.set(values);
  return larger;
}

/**
 * Counts terms in one document after another. Each term gets a number from 1 up, and its document frequency is kept.
 * Text is cut into words at the bytes that no token holds. Most words recur, and are split into tokens only once.
 */
export class Vocabulary {
  readonly terms: string[] = [''];
  documentCounts = new Uint32Array(1 << 10);
  private readonly byToken = new Map<string, number>();
  private readonly byWord = new WordCache();
  /** In the document in hand: each term's count, and the terms that have one. */
  private counts = new Uint32Array(1 << 10).fill(1, NO_TERM, NO_TERM + 1);
  private seen = new Uint32Array(1 << 10);
  private seenCount = 0;
  private text = Buffer.alloc(0);
  private view = viewOf(this.text);

  constructor(private readonly stopWords: Set<string>) {}

  /** Adds plain text to the document in hand. */
  add(plain: string): void {
    if (this.text.length <= 3 * plain.length + LONGEST_KEY) {
      this.text = Buffer.alloc(4 * plain.length + 2 * LONGEST_KEY);
      this.view = viewOf(this.text);
    }
    const { text, view, byWord } = this;
    const length = text.write(plain);
    text[length] = 0;
    const inToken = MAY_BE_IN_TOKEN;
    for (let at = 0; at < length; at++) {
      if (inToken[text[at]!] === 0) continue;
      const start = at;
      while (inToken[text[++at]!] === 1);
      if (at - start > LONGEST_KEY) {
        this.addWord(start, at);
        continue;
      }
      const id = byWord.get(view, start, at - start);
      if (id === ABSENT) byWord.fill(this.addWord(start, at));
      else this.count(id);
    }
  }

  /** Ends the document, and gives its terms as pairs of number and count. */
  endDocument(): Uint32Array {
    const { seen, counts, documentCounts } = this;
    const pairs = new Uint32Array(2 * this.seenCount);
    for (let i = 0; i < this.seenCount; i++) {
      const id = seen[i]!;
      pairs[2 * i] = id;
      pairs[2 * i + 1] = counts[id]!;
      counts[id] = 0;
      documentCounts[id]!++;
    }
    this.seenCount = 0;
    counts[NO_TERM] = 1;
    return pairs;
  }

  /** Whether a term is new to the document is unpredictable, so it is always noted, and kept only if it is. */
  private count(id: number): void {
    this.seen[this.seenCount] = id;
    this.seenCount += (this.counts[id]!++ - 1) >>> 31;
  }

  /** Counts a word's terms. Gives the only one's number, or ABSENT if there are several. */
  private addWord(start: number, end: number): number {
    const word = foldCase(this.text.toString('utf8', start, end));
    let only = NO_TERM;
    for (let at = 0; at < word.length;) {
      const last = tokenEnd(word, at);
      const id = last > at ? this.idOf(word.slice(at, last)) : NO_TERM;
      if (id !== NO_TERM) only = only === NO_TERM ? id : ABSENT;
      this.count(id);
      at = Math.max(last, at + 1);
    }
    return only;
  }

  private idOf(token: string): number {
    let id = this.byToken.get(token);
    if (id !== undefined) return id;
    const term = this.stopWords.has(token) ? undefined : termOf(token);
    id = term === undefined ? NO_TERM : term === token ? this.terms.push(term) - 1 : this.idOf(term);
    this.byToken.set(token, id);
    if (id === this.counts.length) {
      this.counts = doubled(this.counts);
      this.seen = doubled(this.seen);
      this.documentCounts = doubled(this.documentCounts);
    }
    return id;
  }
}
