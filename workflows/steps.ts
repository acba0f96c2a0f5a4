import {
  ApplicationFailure,
  scheduleActivity,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';
import { z } from 'zod';
import { asMarkdown } from './shared/describe.js';

/** Short, because it is also how long a killed worker's activities stay lost. */
const HEARTBEAT_TIMEOUT = '5s';

const OPTIONS: ActivityOptions = {
  // Heartbeats find dead workers. A publish can rewrite a whole table.
  startToCloseTimeout: '7 days',
  heartbeatTimeout: HEARTBEAT_TIMEOUT,
  // The worker marks lasting faults as not retryable. All others are waited out.
  retry: { initialInterval: '100ms', backoffCoefficient: 3, maximumInterval: '10s' },
};

export function step<Result>(
  name: string,
  args: unknown[],
  options: ActivityOptions & { summary: string },
): Promise<Result> {
  return scheduleActivity<Result>(name, args, {
    ...OPTIONS,
    ...options,
    summary: asMarkdown(options.summary),
  });
}

/** Runs can be started from the web UI too, so a workflow trusts no input. */
export function checked<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(input ?? {});
  if (!error) return data;
  throw ApplicationFailure.nonRetryable(
    `Wrong input for ${workflowInfo().workflowType}:\n${z.prettifyError(error)}`,
    'UserError',
  );
}

/** The failure at the bottom of Temporal's wrappers. */
export function rootCause(error: unknown): Error {
  const { cause } = error as Error;
  return cause && !(error instanceof ApplicationFailure) ? rootCause(cause) : (error as Error);
}
