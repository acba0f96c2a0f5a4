import { z } from 'zod';

export const verifyInput = z
  .strictObject({
    deep: z
      .boolean()
      .default(false)
      .describe('also read each bzip2 input again with another decoder, and compare it with the lake'),
  })
  .describe('Check the lake, and print the commands that rebuild what is damaged');
