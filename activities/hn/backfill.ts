import type { ApiOptions } from './api.js';
import { itemsStage, type ItemsStage } from './items.js';

/** The longest stall of the search index on record. */
export const INDEX_LAG_SECONDS = 2 * 86_400;

export interface BackfillOptions extends ApiOptions {
  minCreatedAtI: number;
  maxCreatedAtI?: number;
}

export const hnBackfill: ItemsStage<BackfillOptions> = itemsStage(
  (_lake, { minCreatedAtI, maxCreatedAtI }, now) => ({
    ranges: [{ from: minCreatedAtI, to: Math.min(maxCreatedAtI ?? now, now) }],
    settleSeconds: INDEX_LAG_SECONDS,
  }),
);
