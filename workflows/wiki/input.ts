import { z } from 'zod';
import { collectionName, inputPaths } from '../fields.js';

export const wikiParseInput = z
  .strictObject({
    input: inputPaths('SNAP edit history, plain or bzip2'),
    wiki: collectionName
      .optional()
      .meta({ description: 'the name to store it under (default: enwiki-20080103)', value: 'name' }),
    links: z.boolean().default(false).describe('also store the nine link lists'),
  })
  .describe('Load Wikipedia edit history into wiki/revisions');
