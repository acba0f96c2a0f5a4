import { z } from 'zod';
import { collectionName } from './fields.js';

const shownFirst = (kind: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z
    .array(collectionName)
    .max(100)
    .optional()
    .meta({ description: `put this ${kind} first, where the lake holds more than fit`, value: 'name' });

export const reportInput = z
  .strictObject({ wiki: shownFirst('wiki'), site: shownFirst('site') })
  .describe('Write what the lake holds as one HTML file, with charts, a map and case studies');
