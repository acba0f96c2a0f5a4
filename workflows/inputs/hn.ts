import { z } from 'zod';
import { count, duration, moment } from './fields.js';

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
    refresh: z.boolean().default(false).describe('also fetch what is covered, to update scores and edits'),
    ...api,
  })
  .check(withinRealLimit)
  .refine(({ minCreatedAtI, maxCreatedAtI = Infinity }) => minCreatedAtI <= maxCreatedAtI, {
    path: ['maxCreatedAtI'],
    error: 'it is before the first second to fetch',
  })
  .describe('Fetch Hacker News items into hn/items');

export const hnSyncInput = z
  .strictObject({
    reread: duration
      .prefault('3d')
      .meta({ description: 'fetch again what was younger than this when last fetched', value: 'duration' }),
    ...api,
  })
  .check(withinRealLimit)
  .describe('Fetch the Hacker News items since coverage ends, and refresh recent ones');

export const hnUsersInput = z
  .strictObject({
    createUsersFile: z
      .boolean()
      .default(false)
      .describe('only write the authors in hn/items to <data-path>/users'),
    getUsersData: z
      .boolean()
      .default(false)
      .describe('only fetch the users in that file, and write <data-path>/users.data.csv'),
    raw: z
      .boolean()
      .default(false)
      .describe('in CSV, leave text that a spreadsheet would run as a formula as it is'),
    ...api,
  })
  .check(withinRealLimit)
  .describe('Fetch the profiles of Hacker News authors into hn/users');
