import { z } from 'zod';
import { inFlight } from './fields.js';

export const migrateInput = z
  .strictObject({ ...inFlight })
  .describe("Upgrade a lake to this release's format, as any other workflow does first");

/** The key of what `threadmill forget` has recorded in the lake. */
export const forgetInput = z.strictObject({ request: z.string().regex(/^[\da-f]+$/) });
