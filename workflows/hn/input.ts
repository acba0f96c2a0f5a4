import { z } from 'zod';
import { count, moment } from '../fields.js';

const REAL_API = 'https://hn.algolia.com/api/v1';
const REAL_LIMIT = 10_000;
const FIRST_ITEM_AT = 1_160_418_111;

const api = {
  apiUrl: z
    .string()
    .regex(
      /^(https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?|synthetic:)$/i,
      'give an http or https address with no query and no password',
    )
    .transform((url) => url.replace(/\/+$/, ''))
    .default(REAL_API)
    .meta({ description: 'what precedes /search_by_date', value: 'url' }),
  requestsPerHour: count(1e12)
    .default(9500)
    .describe('the request budget, shared by all your runs on this machine'),
};

const withinRealLimit = z.refine<{ apiUrl: string; requestsPerHour: number }>(
  ({ apiUrl, requestsPerHour }) =>
    requestsPerHour <= REAL_LIMIT || !/^https?:\/\/hn\.algolia\.com\.?(:|\/|$)/i.test(apiUrl),
  {
    path: ['requestsPerHour'],
    error: `the API allows ${REAL_LIMIT} an hour, and may block an address that sends more`,
  },
);

export const hnBackfillInput = z
  .strictObject({
    minCreatedAtI: moment('start')
      .default(FIRST_ITEM_AT)
      .meta({ description: 'the first second to fetch, or an ISO date', value: 'time' }),
    maxCreatedAtI: moment('end')
      .optional()
      .meta({ description: 'the last second to fetch, or an ISO date (default: now)', value: 'time' }),
    ...api,
  })
  .check(withinRealLimit)
  .refine(({ minCreatedAtI, maxCreatedAtI = Infinity }) => minCreatedAtI <= maxCreatedAtI, {
    path: ['maxCreatedAtI'],
    error: 'it is before the first second to fetch',
  })
  .describe('Fetch Hacker News items into hn/items');
