import { cpSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const FIXTURES = join(import.meta.dirname, '../fixtures/format-1');

/** Copies the lake `whole` or `half` into `folder`, with its inputs as they were. Gives the paths of both. */
export function copyFormat1(name, folder) {
  const root = join(folder, 'lake');
  const input = (file) => join(folder, 'inputs', file);
  mkdirSync(input(''));
  for (const packed of readdirSync(join(FIXTURES, 'inputs'))) {
    const [, day, file] = /^(.{10})_(.*)\.gz$/.exec(packed);
    writeFileSync(input(file), gunzipSync(readFileSync(join(FIXTURES, 'inputs', packed))));
    utimesSync(input(file), new Date(day), new Date(day));
  }
  cpSync(join(FIXTURES, name), root, { recursive: true });
  const receipts = readdirSync(join(root, '_receipts'), { recursive: true, encoding: 'utf8' });
  for (const path of receipts
    .filter((each) => each.endsWith('.json'))
    .map((each) => join(root, '_receipts', each)))
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll('/tmp/format-1', folder));
  return { root, input };
}
