// The workflow bundle's entry, and the package's `threadmill/workflows`. Each value exported here is a workflow.
import type { pipeline } from './pipeline.js';
import type * as stages from './stages.js';

export { pipeline } from './pipeline.js';
export * from './stages.js';

type Workflows = typeof stages & { pipeline: typeof pipeline };

export type WorkflowName = keyof Workflows;
export type WorkflowInput<Name extends WorkflowName> = Parameters<Workflows[Name]>[0];
export type WorkflowResult<Name extends WorkflowName> = Awaited<ReturnType<Workflows[Name]>>;
