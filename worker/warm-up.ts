import { activityModules } from '../activities/index.js';
import type { Lake } from '../lib/lake/lake.js';

/** Loads what the expected workflow needs while the server is still starting. A failure shows again in its first step. */
export async function warmUp(lake: Lake, expected = ''): Promise<void> {
  await Promise.allSettled([lake.sql(() => Promise.resolve()), activityModules[expected]?.load()]);
}
