import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';

const SAMPLE_MS = 500;

export interface Measured {
  seconds: number;
  /** The highest sampled sum of resident memory over the command and all its descendants. */
  peakMb: number;
  stdout: string;
}

async function residentMb(root: number): Promise<number> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,rss=']);
  const processes = stdout
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number) as [number, number, number]);
  const family = new Set([root]);
  for (const pid of family) for (const [child, parent] of processes) if (parent === pid) family.add(child);
  return processes.reduce((sum, [pid, , kb]) => sum + (family.has(pid) ? (kb * 1024) / 1e6 : 0), 0);
}

export async function measure(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv = {},
): Promise<Measured> {
  const started = performance.now();
  const child = spawn(program, args, {
    env: { ...process.env, TEMPORAL_ADDRESS: '', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let peakMb = 0;
  const timer = setInterval(
    () => void residentMb(child.pid!).then((mb) => (peakMb = Math.max(peakMb, mb))),
    SAMPLE_MS,
  );
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit') as Promise<[number]>,
  ]);
  clearInterval(timer);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stderr}`);
  return { seconds: (performance.now() - started) / 1000, peakMb, stdout };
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
