import assert from 'node:assert/strict';
import { ServiceError } from '@temporalio/client';
import { resultOf } from '../../cli/run/workflow.js';

describe('awaiting a result', () => {
  it('asks again where the long poll ran out, as it does while a laptop sleeps', async () => {
    const cause = Object.assign(new Error('4 DEADLINE_EXCEEDED'), {
      code: 4,
      details: 'Deadline exceeded',
      metadata: {},
    });
    let polls = 0;
    const result = async () => (++polls < 3 ? Promise.reject(new ServiceError('Failed', { cause })) : 'done');
    assert.equal(await resultOf({ result }), 'done');
  });
});
