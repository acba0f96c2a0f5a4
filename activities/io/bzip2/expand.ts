/** Undoes bzip2's first step, in which four equal bytes are followed by a count of further copies. */
export class RunExpander {
  private output = Buffer.alloc(0);

  /** The result is valid until the next call on this expander. */
  expand(text: Buffer): Buffer {
    let from = 0;
    let to = 0;
    while (from < text.length) {
      const countAt = Math.min(findRun(text, from) + 4, text.length);
      const copies = countAt < text.length ? text[countAt]! : 0;
      this.reserve(to, text.length - from + copies);
      to += text.copy(this.output, to, from, countAt);
      this.output.fill(text[countAt - 1]!, to, to + copies);
      to += copies;
      from = countAt + 1;
    }
    return this.output.subarray(0, to);
  }

  private reserve(used: number, more: number): void {
    if (used + more <= this.output.length) return;
    const larger = Buffer.allocUnsafe(Math.ceil((used + more) * 1.5));
    this.output.copy(larger, 0, 0, used);
    this.output = larger;
  }
}

function findRun(text: Buffer, from: number): number {
  for (let at = from; at + 3 < text.length; at++) {
    const byte = text[at];
    if (byte === text[at + 1] && byte === text[at + 2] && byte === text[at + 3]) return at;
  }
  return text.length;
}
