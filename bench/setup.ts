import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, existsSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import which from 'which';
import { readJson, writeJson } from '../activities/lake/files.js';
import { measure, type Command, type Measured } from './measure.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FOLDER = join(ROOT, 'data', 'bench');

export const BIN = join(ROOT, 'bin');
export const LAKE = join(FOLDER, 'lake');

export interface Settings {
  seed: number;
  /** Multiplies each input's size. */
  scale: number;
  rounds: number;
}

export type Row = Record<string, string | number>;

/** A benchmark makes its inputs, and gives the function that measures and returns the rows of a table. */
export type Benchmark = (settings: Settings) => Run | Promise<Run>;
type Run = () => Promise<Row[]>;

export function peer(program: string, debianPackage = program): string {
  if (!which.sync(program, { nothrow: true })) {
    console.error(`Installing ${debianPackage}`);
    execFileSync('sh', ['-c', `apt-get update -qq && apt-get install -y -qq ${debianPackage}`], {
      stdio: ['ignore', 2, 2],
    });
  }
  return program;
}

export interface Generated {
  path: string;
  /** Before compression. */
  bytes: number;
  pieces: number;
  /** What the generator noted about the input. */
  facts: Record<string, string>;
}

/** In a compressor's arguments, the file to write, for one that cannot write to stdout. */
const OUTPUT = '{output}';
export const SEVEN_ZIP = ['a', '-t7z', OUTPUT];

/** A synthetic input, kept between runs. `compressor` is a filter such as bzip2. */
export async function generated(
  name: string,
  pieces: (facts: Generated['facts']) => Iterable<string>,
  compressor?: string[],
): Promise<Generated> {
  const path = join(FOLDER, name);
  const known = readJson<Generated>(`${path}.json`);
  if (known && existsSync(path)) return { ...known, path };

  console.error(`Generating ${path}`);
  mkdirSync(FOLDER, { recursive: true });
  const made = { path, bytes: 0, pieces: 0, facts: {} };
  function* batches(): Generator<string> {
    let batch = '';
    for (const piece of pieces(made.facts)) {
      made.bytes += Buffer.byteLength(piece);
      made.pieces++;
      if ((batch += piece).length < 1 << 20) continue;
      yield batch;
      batch = '';
    }
    yield batch;
  }
  const part = `${path}.part`;
  rmSync(part, { force: true });
  if (compressor) {
    const [program, ...args] = compressor.map((word) => (word === OUTPUT ? part : word));
    const stdout = compressor.includes(OUTPUT) ? 'ignore' : openSync(part, 'w');
    const child = spawn(program!, args, { stdio: ['pipe', stdout, 'inherit'] });
    const [, [status]] = await Promise.all([
      pipeline(batches(), child.stdin!),
      once(child, 'exit') as Promise<[number]>,
    ]);
    if (status !== 0) throw new Error(`${compressor.join(' ')} failed`);
  } else {
    await pipeline(batches(), createWriteStream(part));
  }
  renameSync(part, path);
  await writeJson(`${path}.json`, made);
  return made;
}

/** The real command, which runs through Temporal. */
export const workflowCommand = (lake: string, ...args: string[]): Command => ({
  words: [process.execPath, join(BIN, 'start-workflow.js'), ...args, '--data-path', lake, '--json'],
  env: { XDG_STATE_HOME: join(lake, '_work', 'state') },
});

export const workflowOn = (lake: string, ...args: string[]): Promise<Measured> =>
  measure(workflowCommand(lake, ...args));

/** The same on the benchmark's lake. */
export const workflow = (...args: string[]): Promise<Measured> => workflowOn(LAKE, ...args);

export const clearLake = (): void => rmSync(LAKE, { recursive: true, force: true });

/** The same on a new lake. It fails unless the run wrote exactly `rows` rows. */
export async function load(rows: number, ...args: string[]): Promise<Measured> {
  clearLake();
  const measured = await workflow(...args);
  const { written } = JSON.parse(measured.stdout) as { written: number };
  if (written !== rows) throw new Error(`${args.join(' ')} wrote ${written} rows, not ${rows}`);
  return measured;
}

export const round = (value: number, digits = 1): number => Number(value.toFixed(digits));
