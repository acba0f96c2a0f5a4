import { termOf, tokensOf } from './tokens.js';

const NO_TERM = -1;

/** Counts terms in one document after another. Each term gets a number, and its document frequency is kept. */
export class Vocabulary {
  readonly terms: string[] = [];
  readonly documentCounts: number[] = [];
  /** By token, so that what makes a token a term is worked out once. */
  private readonly ids = new Map<string, number>();
  private readonly counts: number[] = [];
  private seen: number[] = [];

  constructor(private readonly stopWords: Set<string>) {}

  /** Adds plain text to the document in hand. */
  add(text: string): void {
    for (const token of tokensOf(text)) {
      const id = this.ids.get(token) ?? this.learn(token);
      if (id !== NO_TERM && this.counts[id]!++ === 0) this.seen.push(id);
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
    const term = termOf(token);
    let id = NO_TERM;
    if (term !== undefined && term !== token) {
      id = this.ids.get(term) ?? this.learn(term);
    } else if (term !== undefined && !this.stopWords.has(term)) {
      id = this.terms.push(term) - 1;
      this.counts.push(0);
      this.documentCounts.push(0);
    }
    this.ids.set(token, id);
    return id;
  }
}
