import { z } from 'zod';
import { count, period, periodInOrder } from '../fields.js';
import { siteToAnalyse } from '../so/input.js';

/** The answer passes through Temporal, whose payloads end at 2 MB. */
const MOST_TERMS = 20_000;

export const tfidfInput = z
  .strictObject({
    source: z.enum(['so']).default('so').describe('whose text to weigh'),
    site: siteToAnalyse,
    topUsers: count(MOST_TERMS).default(10).describe('how many users, by total score'),
    terms: count(MOST_TERMS).default(10).describe('how many terms for each'),
    weighting: z.enum(['classic', 'sklearn']).default('classic').describe('the formula'),
    stopWords: z.array(z.string()).max(20_000).optional().meta({
      description: 'words to leave out, in place of the English list',
      value: 'file',
      cli: 'words',
    }),
    ...period,
  })
  .check(periodInOrder)
  .refine(({ topUsers, terms }) => topUsers * terms <= MOST_TERMS, {
    path: ['terms'],
    error: `users times terms may be ${MOST_TERMS} at most`,
  })
  .describe("Find each top user's most telling terms");
