import { loadStage, stages, type StageName } from '../activities/stages.js';
import type { Lake } from '../lib/lake/lake.js';

/** Loads what the first step will need while the server is still starting. A failure shows again in that step. */
export async function warmUp(lake: Lake, expected = ''): Promise<void> {
  await Promise.allSettled([
    lake.sql(() => Promise.resolve()),
    expected in stages ? loadStage(expected as StageName) : Promise.resolve(),
  ]);
}
