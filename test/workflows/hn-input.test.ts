import assert from 'node:assert/strict';
import { hnBackfillInput, hnSyncInput, hnUsersInput } from '../../workflows/inputs/hn.js';

describe('Hacker News options', () => {
  it('start at item 1, within the limit of the real API', () => {
    const { minCreatedAtI, requestsPerHour } = hnBackfillInput.parse({});
    assert.deepEqual([minCreatedAtI, requestsPerHour], [1160418111, 9500]);
  });

  it('refuse more than 10,000 requests an hour for the real API alone', () => {
    for (const schema of [hnBackfillInput, hnSyncInput, hnUsersInput]) {
      const accepts = (requestsPerHour, apiUrl) => schema.safeParse({ requestsPerHour, apiUrl }).success;
      assert.deepEqual(
        [
          accepts(10_000),
          accepts(10_001),
          accepts(10_001, 'HTTP://HN.algolia.com:80/api/v1/'),
          accepts(10_001, 'http://127.0.0.1:1'),
        ],
        [true, false, false, true],
      );
    }
  });

  it('take --reread with a unit', () => {
    const seconds = [undefined, '12h', '3 days', '90M', '0', 60, '3', '5ms'].map(
      (reread) => hnSyncInput.safeParse({ reread }).data?.reread,
    );
    assert.deepEqual(seconds, [259_200, 43_200, 259_200, 5400, 0, 60, undefined, undefined]);
  });
});
