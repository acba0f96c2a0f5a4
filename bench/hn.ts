import { syntheticItems } from '../data/synthetic/hn-items.js';
import { startHnStandIn, type HnStandIn } from '../data/synthetic/hn-server.js';
import { race, type Measured } from './measure.js';
import { load, round, type Benchmark } from './setup.js';

const FROM = Date.UTC(2022, 0, 1) / 1000;
/** About Hacker News's pace. */
const ITEMS_A_DAY = 12_000;
const DEFAULT_BUDGET = 9500;
const LATENCY_MS = 2000;

async function backfill(
  seed: number,
  count: number,
  latencyMs: number,
  ...flags: string[]
): Promise<Measured & Pick<HnStandIn, 'log'>> {
  const to = FROM + Math.ceil((count / ITEMS_A_DAY) * 86_400);
  const server = await startHnStandIn({
    items: syntheticItems({ seed, items: count, from: FROM, to }),
    latencyMs,
  });
  const range = ['--min-created-at-i', String(FROM), '--max-created-at-i', String(to)];
  const measured = await load(count, 'hnBackfill', '--api-url', server.url, ...range, ...flags).finally(() =>
    server.close(),
  );
  return { ...measured, log: server.log };
}

/** How much of the default budget a backfill uses when each reply takes 2 s, from the stand-in's own log. */
export const hnBudget: Benchmark = ({ seed, scale }) => {
  return async () => {
    const count = Math.round(300_000 * scale);
    const { log } = await backfill(seed, count, LATENCY_MS);
    const hours = (log.at(-1)!.at - log[0]!.at) / 3_600_000;
    const perHour = (log.length - 1) / hours;
    return [
      {
        items: count,
        requests: log.length,
        '% of budget': round((100 * perHour) / DEFAULT_BUDGET),
        'items a request': round(count / log.length, 0),
        'million items an hour': round((perHour * count) / log.length / 1e6, 2),
      },
    ];
  };
};

/** With the limit lifted. The stand-in shares the cores; its memory is not counted. */
export const hnSpeed: Benchmark = ({ seed, scale, rounds }) => {
  return async () => {
    const rows = [];
    for (const count of [500_000 * scale, 2_000_000 * scale].map(Math.round)) {
      const { ours } = await race(rounds, {
        ours: () => backfill(seed, count, 0, '--requests-per-hour', '1000000000'),
      });
      rows.push({
        items: count,
        seconds: round(ours.seconds),
        'items/s': round(count / ours.seconds, 0),
        'peak MB': round(ours.peakMb, 0),
      });
    }
    return rows;
  };
};
