// csv-parse alone, on a thread for each core. It keeps nothing, and prints the number of records, headers included.
import { once } from 'node:events';
import { fstatSync, openSync, readSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { parse } from 'csv-parse/sync';

const PIECE = 1 << 20;
/** More than any record takes. */
const SLACK = 1 << 17;
/** Quotes inside a field are doubled, so this is only found between records. */
const BETWEEN_RECORDS = /(?<=\r\n)"\d+","/;

const threads = availableParallelism();

function recordAfter(bytes: Buffer, from: number): number {
  const found = bytes.toString('latin1', from, from + SLACK).search(BETWEEN_RECORDS);
  return found < 0 ? bytes.length : from + found;
}

/** Parses every `threads`-th piece of a file. */
function parseShare(path: string, thread: number): number {
  const [file, buffer] = [openSync(path, 'r'), Buffer.alloc(PIECE + SLACK)];
  let records = 0;
  for (let at = thread * PIECE; at < fstatSync(file).size; at += threads * PIECE) {
    const bytes = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, at));
    const piece = bytes.subarray(at && recordAfter(bytes, 0), recordAfter(bytes, PIECE));
    records += parse(piece, { record_delimiter: '\r\n' }).length;
  }
  return records;
}

if (isMainThread) {
  const counts = Array.from({ length: threads }, (_, thread) =>
    once(
      new Worker(new URL(import.meta.url), { workerData: { paths: process.argv.slice(4), thread } }),
      'message',
    ),
  );
  console.log(`${((await Promise.all(counts)) as [number][]).reduce((sum, [count]) => sum + count, 0)}`);
} else {
  const { paths, thread } = workerData as { paths: string[]; thread: number };
  parentPort!.postMessage(paths.reduce((sum, path) => sum + parseShare(path, thread), 0));
}
