import type { ChildProcess } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Lake } from '../activities/lake/lake.js';
import { connectTo } from '../cli/session.js';
import { temporalBinary } from '../worker/binary.js';
import { EmbeddedServer } from '../worker/server.js';
import { expecting, LAKE, startUp, workflow } from './commands.js';
import { race, type Measured } from './measure.js';
import { clear, round, type Benchmark } from './setup.js';
import { snapFile, snapFolder } from './synthetic.js';

async function withServer<T>(use: (address: string) => Promise<T>): Promise<T> {
  const folder = `${LAKE}-server`;
  clear(folder);
  const server = new EmbeddedServer(Lake.openOrCreate(folder), await temporalBinary(console.error), () => {});
  return use((await server.start()).address).finally(() => server.stop());
}

/** Loads `rows` rows with workers that are already up. `meanwhile` may harm them. */
async function loadWith(
  address: string,
  threads: number[],
  input: string,
  rows: number,
  meanwhile?: (workers: ChildProcess[]) => Promise<unknown>,
): Promise<Measured> {
  clear(LAKE);
  Lake.openOrCreate(LAKE);
  const workers = await Promise.all(
    threads.map((count) => startUp('Working', 'worker', '--address', address, '--threads', `${count}`)),
  );
  try {
    const [measured] = await Promise.all([
      expecting({ read: rows, written: rows }, workflow('wikiParse', '--input', input, '--address', address)),
      meanwhile?.(workers.map(({ child }) => child)),
    ]);
    return measured;
  } finally {
    await Promise.all(workers.map(({ child, ended }) => (child.kill('SIGKILL'), ended)));
  }
}

/** One worker process of one thread, against two, on a server that shares their cores. */
export const workers: Benchmark = async (settings) => {
  const input = await snapFile(settings);
  return () =>
    withServer(async (address) => {
      const run = (
        ...rest: [threads: number[], meanwhile?: (all: ChildProcess[]) => Promise<unknown>]
      ): Promise<Measured> => loadWith(address, rest[0], input.path, input.pieces, rest[1]);
      const { one, two } = await race(settings.rounds, { one: () => run([1]), two: () => run([1, 1]) });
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
export const manyUnits: Benchmark = async ({ seed, scale }) => {
  const units = Math.round(20_000 * scale);
  const folder = await snapFolder(seed, units);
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
