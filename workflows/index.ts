// The workflow bundle's entry, and the package's `threadmill/workflows`. Each value exported here is a workflow.
import type { WorkflowName } from './inputs/index.js';
import type { pipeline } from './pipeline.js';
import type * as stages from './stages.js';

export { pipeline } from './pipeline.js';
export * from './stages.js';

type Workflows = typeof stages & { pipeline: typeof pipeline };

export type { WorkflowName };
// These fail to compile where a workflow has an input schema and no export.
export type WorkflowInput<Name extends WorkflowName> = Parameters<Workflows[Name]>[0];
export type WorkflowResult<Name extends WorkflowName> = Awaited<ReturnType<Workflows[Name]>>;
