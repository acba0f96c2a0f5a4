import { z } from 'zod';
import { collectionName, inputPaths } from '../fields.js';

export const wikiParseInput = z
  .strictObject({
    input: inputPaths('MediaWiki XML or SNAP edit history, plain or compressed'),
    wiki: collectionName.optional().meta({
      description: "the name to store it under (default: the dump's own, or enwiki-20080103 for SNAP)",
      value: 'name',
    }),
    links: z.boolean().default(false).describe('also store the nine link lists of SNAP records'),
  })
  .describe('Load Wikipedia edit history into wiki/revisions');

export const wikiToAnalyse = collectionName
  .optional()
  .meta({ description: 'which wiki, where the lake holds several', value: 'name' });
