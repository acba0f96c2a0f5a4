import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Lake } from '../activities/lake/lake.js';
import { connectTo } from '../cli/session.js';
import { snapRecords } from '../data/synthetic/snap.js';
import { temporalBinary } from '../worker/binary.js';
import { EmbeddedServer } from '../worker/server.js';
import { race, type Measured } from './measure.js';
import { BIN, clearLake, generated, LAKE, peer, round, workflow, type Benchmark } from './setup.js';

async function withServer<T>(use: (address: string) => Promise<T>): Promise<T> {
  const folder = `${LAKE}-server`;
  rmSync(folder, { recursive: true, force: true });
  const server = new EmbeddedServer(Lake.openOrCreate(folder), await temporalBinary(console.error), () => {});
  return use((await server.start()).address).finally(() => server.stop());
}

async function startWorker(address: string, threads: number): Promise<ChildProcess> {
  const args = [
    join(BIN, 'threadmill.js'),
    'worker',
    '--address',
    address,
    '--data-path',
    LAKE,
    '--threads',
    `${threads}`,
  ];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  await new Promise((ready) =>
    createInterface(child.stderr).on('line', (line) => line.startsWith('Working') && ready(true)),
  );
  return child;
}

/** Loads `rows` rows with workers that are already up. `meanwhile` may harm them. */
async function loadWith(
  address: string,
  threads: number[],
  input: string,
  rows: number,
  meanwhile?: (workers: ChildProcess[]) => Promise<unknown>,
): Promise<Measured> {
  clearLake();
  Lake.openOrCreate(LAKE);
  const workers = await Promise.all(threads.map((count) => startWorker(address, count)));
  const exits = workers.map((worker) => once(worker, 'exit'));
  try {
    const [measured] = await Promise.all([
      workflow('wikiParse', '--input', input, '--address', address),
      meanwhile?.(workers),
    ]);
    const { read, written } = JSON.parse(measured.stdout) as { read: number; written: number };
    if (read !== rows || written !== rows)
      throw new Error(`Read ${read} and wrote ${written} rows, not ${rows}`);
    return measured;
  } finally {
    for (const worker of workers) worker.kill('SIGKILL');
    await Promise.all(exits);
  }
}

/** One worker process of one thread, against two, on a server that shares their cores. */
export const workers: Benchmark = async ({ seed, scale, rounds }) => {
  const input = await generated(
    `snap-${seed}-${scale}.bz2`,
    () => snapRecords({ seed, bytes: 2e9 * scale }),
    [peer('bzip2'), '-9'],
  );
  return () =>
    withServer(async (address) => {
      const run = (
        ...rest: [threads: number[], meanwhile?: (all: ChildProcess[]) => Promise<unknown>]
      ): Promise<Measured> => loadWith(address, rest[0], input.path, input.pieces, rest[1]);
      const { one, two } = await race(rounds, { one: () => run([1]), two: () => run([1, 1]) });
      const rows = [
        { workers: 'one', seconds: round(one.seconds), times: 1 },
        { workers: 'two', seconds: round(two.seconds), times: round(one.seconds / two.seconds, 2) },
      ];
      for (const victim of [0, 1]) {
        const { seconds } = await run(
          [1, 1],
          async (all) => (await sleep(400 * two.seconds), all[victim]!.kill('SIGKILL')),
        );
        rows.push({
          workers: `two, number ${victim + 1} killed; no row lost`,
          seconds: round(seconds),
          times: round(one.seconds / seconds, 2),
        });
      }
      return rows;
    });
};

/** The largest payload anywhere in a history event. */
function largestPayload(value: unknown): number {
  if (value instanceof Uint8Array) return value.length;
  return typeof value === 'object' && value !== null
    ? Math.max(0, ...Object.values(value).map(largestPayload))
    : 0;
}

async function historySizes(
  client: Client,
): Promise<{ runs: number; 'most events': number; 'largest payload, kB': number }> {
  const sizes = { runs: 0, 'most events': 0, 'largest payload, kB': 0 };
  for await (const { workflowId, runId } of client.workflow.list()) {
    const events = (await client.workflow.getHandle(workflowId, runId).fetchHistory()).events ?? [];
    sizes.runs++;
    sizes['most events'] = Math.max(sizes['most events'], events.length);
    sizes['largest payload, kB'] = Math.max(
      sizes['largest payload, kB'],
      round(largestPayload(events) / 1000),
    );
  }
  return sizes;
}

/** An input of 20,000 units. One file of that many would be terabytes, so this is a folder of tiny ones. */
export const manyUnits: Benchmark = ({ seed, scale }) => {
  const units = Math.round(20_000 * scale);
  const folder = `${LAKE}-units-${seed}-${units}`;
  const records = snapRecords({ seed, revisions: units });
  mkdirSync(folder, { recursive: true });
  if (readdirSync(folder).length < units)
    [...records].forEach((record, i) =>
      writeFileSync(join(folder, `${String(i).padStart(6, '0')}.txt`), record),
    );
  return () =>
    withServer(async (address) => {
      const { seconds } = await loadWith(address, [availableParallelism()], folder, units);
      const client = await connectTo({ address, namespace: 'default' });
      return [
        {
          units,
          seconds: round(seconds),
          ...(await historySizes(client).finally(() => client.connection.close())),
        },
      ];
    });
};
