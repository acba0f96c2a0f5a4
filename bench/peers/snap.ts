// SNAP's history to Parquet with the usual Node packages. parquetjs-lite has no zstd.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { xxh64 } from '@node-rs/xxhash';
import parquet from 'parquetjs-lite';
import unbzip2 from 'unbzip2-stream';

const [output, wiki, input] = process.argv.slice(2) as [string, string, string];

const COLUMNS = {
  INT64: 'page_id rev_id parent_id namespace user_id word_count text_bytes',
  UTF8: `wiki title user_name comment content_hash category_links image_links main_links talk_links user_links
    user_talk_links other_links external_links template_links`,
  BOOLEAN: 'is_anonymous is_temporary is_minor',
  TIMESTAMP_MILLIS: 'timestamp',
};
const fields = Object.entries(COLUMNS).flatMap(([type, names]) =>
  names.split(/\s+/).map((name) => [name, { type, optional: true, compression: 'SNAPPY' }] as const),
);

function rowOf(record: string): object {
  const [links, afterLinks] = [record.indexOf('\n') + 1, record.lastIndexOf('\nCOMMENT') + 1];
  const [, pageId, revId, title, time, user = '', userId] = record.slice(0, links - 1).split(' ');
  const [comment, minor, textData] = record.slice(afterLinks).split('\n');
  const words = Number(textData!.slice('TEXTDATA '.length));
  const isAnonymous = user.startsWith('ip:');
  return {
    wiki,
    page_id: Number(pageId),
    rev_id: Number(revId),
    title: title!.replaceAll('_', ' '),
    namespace: 0,
    timestamp: new Date(time!),
    user_name: user.slice(isAnonymous ? 3 : 0).replaceAll('_', ' '),
    user_id: isAnonymous ? undefined : Number(userId),
    is_anonymous: isAnonymous,
    is_temporary: false,
    comment: comment!.slice('COMMENT '.length),
    is_minor: minor === 'MINOR 1',
    word_count: words,
    content_hash: xxh64(record.slice(links, afterLinks), BigInt(words)).toString(16).padStart(16, '0'),
  };
}

const schema = new parquet.ParquetSchema(Object.fromEntries(fields));
const writer = await parquet.ParquetWriter.openFile(schema, join(output, 'revisions.parquet'));
const text = createReadStream(input)
  .pipe(unbzip2())
  .pipe(new PassThrough({ encoding: 'utf8' }));
let rest = '';
for await (const chunk of text as AsyncIterable<string>) {
  const records = (rest + chunk).split('\n\n');
  rest = records.pop()!;
  for (const record of records) await writer.appendRow(rowOf(record));
}
await writer.close();
