import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Family } from './family.js';

const SAMPLE_MS = 200;

export interface Command {
  words: string[];
  env?: NodeJS.ProcessEnv;
  /** Seconds after which the command and all its descendants get SIGKILL. */
  killAfter?: number;
}

export interface Measured {
  seconds: number;
  /** The highest sampled sum of resident memory over the command and all its descendants. */
  peakMb: number;
  stdout: string;
  killed?: boolean;
}

export async function measure({ words, env, killAfter }: Command): Promise<Measured> {
  const started = performance.now();
  const child = spawn(words[0]!, words.slice(1), {
    env: { ...process.env, TEMPORAL_ADDRESS: '', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const family = new Family(child.pid!);
  let peakMb = 0;
  const sampler = setInterval(() => (peakMb = Math.max(peakMb, family.residentMb())), SAMPLE_MS).unref();
  const killer = killAfter === undefined ? undefined : setTimeout(() => family.kill(), killAfter * 1000);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit') as Promise<[number | null]>,
  ]);
  clearInterval(sampler);
  clearTimeout(killer);
  const killed = killer !== undefined && status === null;
  if (status !== 0 && !killed) throw new Error(`${words.join(' ')} failed:\n${stderr}`);
  return { seconds: (performance.now() - started) / 1000, peakMb, stdout, killed };
}

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

/** Runs the contenders in turn, `rounds` times, so that a slow minute hits them all. Gives medians and the peak. */
export async function race<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => Promise<Measured>>,
): Promise<Record<Name, Measured>> {
  const entries = Object.entries<() => Promise<Measured>>(contenders);
  const runs = entries.map((): Measured[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, [name, run]] of entries.entries()) {
      const measured = await run();
      runs[i]!.push(measured);
      console.error(`  ${name}: ${measured.seconds.toFixed(2)} s, ${measured.peakMb.toFixed(0)} MB`);
    }
  }
  const summary = (all: Measured[]): Measured => ({
    seconds: median(all.map((run) => run.seconds)),
    peakMb: Math.max(...all.map((run) => run.peakMb)),
    stdout: all[0]!.stdout,
  });
  return Object.fromEntries(entries.map(([name], i) => [name, summary(runs[i]!)])) as Record<Name, Measured>;
}
