import { deepStrictEqual } from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { snapRecords } from '../data/synthetic/snap.js';
import { firstRow, rowsOf } from './checksums.js';
import { LAKE, workflowCommand } from './commands.js';
import { generated, type Generated } from './inputs.js';
import { measure, type Measured } from './measure.js';
import { clear, quotient, round, sum, type Benchmark, type Row } from './setup.js';
import { summed, SUMS_SQL } from './snap-sums.js';
import { quickBzip2 } from './synthetic.js';

const DISK_SAMPLE_MS = 400;

/** A file that vanishes under du makes it fail, and its total is still right. */
const lakeMb = (): Promise<number> =>
  new Promise((resolve) =>
    execFile('du', ['-sk', LAKE], (_, stdout) => resolve(((parseInt(stdout) || 0) * 1024) / 1e6)),
  );

async function peakLakeMb(work: Promise<unknown>): Promise<number> {
  const ended = work.then(() => true);
  let peak = 0;
  do peak = Math.max(peak, await lakeMb());
  while (!(await Promise.race([ended, sleep(DISK_SAMPLE_MS, false)])));
  return peak;
}

/** Loads a new lake, with one kill after each of `kills` seconds of a run, and checks its rows. */
async function exactLoad(input: Generated, kills: number[] = []): Promise<{ runs: Measured[]; disk: Row }> {
  clear(LAKE);
  const runs: Measured[] = [];
  const loading = async (): Promise<void> => {
    for (const killAfter of [...kills, undefined])
      runs.push(await measure({ ...workflowCommand(LAKE, 'wikiParse', '--input', input.path), killAfter }));
  };
  const peak = await peakLakeMb(loading());
  const final = await lakeMb();
  deepStrictEqual(
    await firstRow(`SELECT ${SUMS_SQL} FROM ${rowsOf(LAKE, 'wiki/revisions/**')}`),
    input.facts,
  );
  return {
    runs,
    disk: { 'lake MB': round(final, 0), 'peak over final': round(Math.max(peak, final) / final, 2) },
  };
}

export const largeSnap = (seed: number, bytes: number): Promise<Generated> =>
  generated(
    `large-${seed}-${Math.round(bytes)}.bz2`,
    (facts) => summed(snapRecords({ seed, bytes }), facts),
    quickBzip2(),
  );

/** 30 GB with every process killed twice, beside 2 GB without a kill. Both must end with their checksums. One round. */
export const large: Benchmark = async ({ seed, scale }) => {
  const snap = (bytes: number): Promise<Generated> => largeSnap(seed, bytes);
  const [tiny, usual, huge] = [await snap(2e4), await snap(2e9 * scale), await snap(30e9 * scale)];

  return async () => {
    const startUp = (await exactLoad(tiny)).runs[0]!.seconds;
    const steady = (runs: Measured[]): number => sum(runs.map((run) => run.seconds - startUp));
    const first = await exactLoad(usual);
    const third = startUp + Math.max(0, (steady(first.runs) * huge.bytes) / usual.bytes / 3);
    const second = await exactLoad(huge, [third, third]);
    return [
      { ...first, input: usual },
      { ...second, input: huge },
    ].map(({ input, runs, disk }) => {
      const { units } = JSON.parse(runs.at(-1)!.stdout) as { units: { total: number; reused: number } };
      return {
        MB: round(input.bytes / 1e6, 0),
        'exact rows': input.pieces,
        kills: runs.filter((run) => run.killed).length,
        'units kept': `${units.reused} of ${units.total}`,
        seconds: runs.map((run) => round(run.seconds)).join(' + '),
        'MB/s less start-ups': quotient(input.bytes / 1e6, steady(runs), 0),
        'peak MB': round(Math.max(...runs.map((run) => run.peakMb)), 0),
        ...disk,
      };
    });
  };
};
