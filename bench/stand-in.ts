import { syntheticItems, type HnItem } from '../data/synthetic/hn-items.js';
import { startHnStandIn, type HnStandIn } from '../data/synthetic/hn-server.js';

export const NO_LIMIT = ['--requests-per-hour', '1000000000'];

export interface Served extends HnStandIn {
  items: HnItem[];
  from: number;
  to: number;
}

/** Serves synthetic items on loopback while `use` runs. The stand-in shares the cores; its memory is not counted. */
export async function withStandIn<T>(
  options: Parameters<typeof syntheticItems>[0] & { latencyMs?: number },
  use: (served: Served) => Promise<T>,
): Promise<T> {
  const items = syntheticItems(options);
  const server = await startHnStandIn({ items, latencyMs: options.latencyMs });
  return use({ ...server, items, from: options.from, to: options.to }).finally(() => server.close());
}

export const backfillOf = ({ url, from, to }: Pick<Served, 'url' | 'from' | 'to'>): string[] => [
  'hnBackfill',
  '--api-url',
  url,
  '--min-created-at-i',
  `${from}`,
  '--max-created-at-i',
  `${to}`,
];

/** The range that ends now, as a sync needs. */
export function lastDays(days: number): { from: number; to: number } {
  const to = Math.floor(Date.now() / 1000);
  return { from: to - days * 86_400, to };
}
