import { SliceMap } from './slice-map.js';
import { foldCase, termOf, tokenEnd } from './tokens.js';

const NO_TERM = -1;

/** Counts terms in one document after another. Each term gets a number, and its document frequency is kept. */
export class Vocabulary {
  readonly terms: string[] = [];
  readonly documentCounts: number[] = [];
  /** By token, so that what makes a token a term is worked out once. */
  private readonly ids = new SliceMap();
  private readonly counts: number[] = [];
  private seen: number[] = [];

  constructor(private readonly stopWords: Set<string>) {}

  /** Adds plain text to the document in hand. */
  add(plain: string): void {
    const text = foldCase(plain);
    for (let at = 0; at < text.length;) {
      const end = tokenEnd(text, at);
      if (end === at) {
        at++;
        continue;
      }
      const id = this.ids.get(text, at, end) ?? this.learn(text.slice(at, end));
      if (id !== NO_TERM && this.counts[id]!++ === 0) this.seen.push(id);
      at = end;
    }
  }

  /** Ends the document, and gives its terms as pairs of number and count. */
  endDocument(): Uint32Array {
    const pairs = new Uint32Array(2 * this.seen.length);
    this.seen.forEach((id, i) => {
      pairs[2 * i] = id;
      pairs[2 * i + 1] = this.counts[id]!;
      this.counts[id] = 0;
      this.documentCounts[id]!++;
    });
    this.seen = [];
    return pairs;
  }

  private learn(slice: string): number {
    // A slice would keep its whole post in memory.
    const token = Buffer.from(slice).toString();
    const term = this.stopWords.has(token) ? undefined : termOf(token);
    let id = NO_TERM;
    if (term !== undefined && term !== token) {
      id = this.ids.get(term, 0, term.length) ?? this.learn(term);
    } else if (term !== undefined) {
      id = this.terms.push(term) - 1;
      this.counts.push(0);
      this.documentCounts.push(0);
    }
    this.ids.add(token, id);
    return id;
  }
}
