import type { ApiOptions } from './api.js';
import { INDEX_LAG_SECONDS } from './coverage.js';
import { itemsStage, type ItemsStage } from './items.js';
import { union } from './ranges.js';

export interface BackfillOptions extends ApiOptions {
  minCreatedAtI: number;
  maxCreatedAtI?: number;
  refresh?: boolean;
}

export const hnBackfill: ItemsStage<BackfillOptions> = itemsStage({
  workflow: 'hnBackfill',
  identity: ({ minCreatedAtI, maxCreatedAtI, refresh }) => [minCreatedAtI, maxCreatedAtI, refresh === true],
  scope: ({ minCreatedAtI, maxCreatedAtI, refresh }, { startedMs, now }) => ({
    ranges: union([{ from: minCreatedAtI, to: Math.min(maxCreatedAtI ?? now, now) }]),
    settleSeconds: INDEX_LAG_SECONDS,
    notBeforeMs: refresh ? startedMs : 0,
  }),
});
