import { basename } from 'node:path';
import type { Lake } from '../../lib/lake/lake.js';
import { digest } from '../../lib/util/basics.js';
import type { WorkflowName } from '../../workflows/inputs/index.js';
import { summaryOf, withoutQuery } from '../../workflows/shared/describe.js';
import { workflowQueue } from '../../workflows/shared/protocol.js';

/** How long a run stands still after its worker was killed in the middle of a workflow task. */
const WORKFLOW_TASK_TIMEOUT = '5s';

export interface Request {
  name: WorkflowName | 'forget';
  input: Record<string, unknown>;
}

/** The same command on the same lake has the same id, which is how it finds its open run. */
export function workflowIdOf(lake: Lake, { name, input }: Request): string {
  const [first] = (input.input ?? []) as string[];
  const about = first
    ? `-${basename(withoutQuery(first))
        .replace(/[^\w.-]+/g, '_')
        .slice(0, 40)}`
    : '';
  return `${name}${about}-${digest(lake.id, { ...input, unitsInFlight: undefined }).slice(0, 12)}`;
}

/** What starting a workflow takes, whether a command, a schedule or an upgrade does it. */
export const startOptions = (
  lake: Lake,
  { name, input }: Request,
): {
  taskQueue: string;
  workflowTaskTimeout: typeof WORKFLOW_TASK_TIMEOUT;
  staticSummary: string;
  args: [unknown];
} => ({
  taskQueue: workflowQueue(lake.id),
  workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
  staticSummary: summaryOf(name, input),
  args: [input],
});
