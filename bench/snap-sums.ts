// Checksums of SNAP records, taken from their text as it is generated, and the same from the rows of a lake.
import type { Generated } from './inputs.js';

const SUMS = {
  records: 'count(*)',
  pageIds: 'sum(page_id)',
  revIds: 'sum(rev_id)',
  words: 'sum(word_count)',
  seconds: 'sum(epoch_ms(timestamp) // 1000)',
  titleBytes: 'sum(strlen(title))',
  commentBytes: 'sum(strlen(comment))',
};

export const SUMS_SQL = Object.entries(SUMS)
  .map(([name, sum]) => `${sum}::VARCHAR AS ${name}`)
  .join(', ');

function valuesOf(record: string): Record<keyof typeof SUMS, number> {
  const [, pageId, revId, title, time] = record.slice(0, record.indexOf('\n')).split(' ');
  const [comment, , words] = record.slice(record.lastIndexOf('\nCOMMENT') + 1).split('\n');
  return {
    records: 1,
    pageIds: Number(pageId),
    revIds: Number(revId),
    words: Number(words!.slice('TEXTDATA '.length)),
    seconds: Date.parse(time!) / 1000,
    titleBytes: Buffer.byteLength(title!),
    commentBytes: Buffer.byteLength(comment!.slice('COMMENT '.length)),
  };
}

/** Passes the records on, and at their end puts their sums in `facts`. */
export function* summed(records: Iterable<string>, facts: Generated['facts']): Generator<string> {
  const names = Object.keys(SUMS) as (keyof typeof SUMS)[];
  const sums = names.map(() => 0n);
  for (const record of records) {
    const values = valuesOf(record);
    names.forEach((name, i) => (sums[i]! += BigInt(values[name])));
    yield record;
  }
  names.forEach((name, i) => (facts[name] = `${sums[i]}`));
}
