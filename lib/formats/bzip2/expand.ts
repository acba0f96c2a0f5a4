import { viewOf } from '../../util/bytes.js';

const RUN_BYTES = 4;

/** Below this many bytes, a loop is quicker than a call into the runtime. */
const SHORT_BYTES = 48;

/** Undoes bzip2's first step, in which four equal bytes are followed by a count of further copies. */
export class RunExpander {
  private output = Buffer.alloc(0);

  /** The result is valid until the next call on this expander. */
  expand(text: Buffer): Buffer {
    const view = viewOf(text);
    let from = 0;
    let to = 0;
    while (from < text.length) {
      const countAt = Math.min(findRun(view, from, text.length) + RUN_BYTES, text.length);
      const copies = countAt < text.length ? text[countAt]! : 0;
      const output = this.reserve(to, text.length - from + copies);
      if (countAt - from < SHORT_BYTES) while (from < countAt) output[to++] = text[from++]!;
      else to += text.copy(output, to, from, countAt);
      const byte = text[countAt - 1]!;
      if (copies < SHORT_BYTES) for (let copy = 0; copy < copies; copy++) output[to + copy] = byte;
      else output.fill(byte, to, to + copies);
      to += copies;
      from = countAt + 1;
    }
    return this.output.subarray(0, to);
  }

  private reserve(used: number, more: number): Buffer {
    if (used + more > this.output.length) {
      const larger = Buffer.allocUnsafe(Math.ceil((used + more) * 1.5));
      this.output.copy(larger, 0, 0, used);
      this.output = larger;
    }
    return this.output;
  }
}

/** Where the first four equal bytes from `from` on start, or `length` if there are none with a byte after them. */
function findRun(text: DataView, from: number, length: number): number {
  for (let at = from; at < length; at += 4) {
    at = skipPlain(text, at, length - RUN_BYTES);
    for (let start = Math.max(at - 1, from); start < at + 3 && start + RUN_BYTES < length; start++) {
      if (text.getInt32(start, true) === Math.imul(text.getUint8(start), 0x01010101)) return start;
    }
  }
  return length;
}

/** Skips words that cannot be part of a run: any four equal bytes include three that start at an even distance. */
function skipPlain(text: DataView, from: number, end: number): number {
  let at = from;
  for (; at < end; at += 4) {
    const changes = text.getInt32(at, true) ^ text.getInt32(at + 1, true);
    if ((changes & 0xffff) === 0 || changes >>> 16 === 0) break;
  }
  return at;
}
