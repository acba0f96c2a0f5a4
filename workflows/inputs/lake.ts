import { z } from 'zod';
import { inFlight } from './fields.js';

export const verifyInput = z
  .strictObject({
    deep: z
      .boolean()
      .default(false)
      .describe('also read each bzip2 input again with another decoder, and compare it with the lake'),
    ...inFlight,
  })
  .describe('Check the lake, and print the commands that rebuild what is damaged');

export const migrateInput = z
  .strictObject({ ...inFlight })
  .describe("Upgrade a lake to this release's format, as any other workflow does first");

/** The key of what `threadmill forget` has recorded in the lake. */
export const forgetInput = z.strictObject({ request: z.string().regex(/^[\da-f]+$/) });
