import type { z } from 'zod';
import type { StageInput, StageName, StageResult } from '../activities/stages.js';
import { stageInputs } from './inputs/index.js';
import { forgetInput, migrateInput } from './inputs/lake.js';
import { runStage, type Lanes, type LoopState } from './loop.js';
import { recorded } from './shared/recorded.js';
import { checked } from './steps.js';

const allInputs = { ...stageInputs, migrate: migrateInput, forget: forgetInput };

/** Callers give only `input`. The state is for the workflow's own continuation. */
export type StageWorkflow<Name extends StageName> = (
  input: z.input<(typeof allInputs)[Name]>,
  state?: LoopState,
) => Promise<StageResult<Name>>;

// Fails to compile where a schema and its stage disagree.
const schemas: { [Name in StageName]: z.ZodType<StageInput<Name>> } = allInputs;

function workflowOf<Name extends StageName>(
  name: Name,
  lanes: Lanes = { queue: 'cpu', count: 32 },
): StageWorkflow<Name> {
  const workflow: StageWorkflow<Name> = (input, state) =>
    recorded(input, () => runStage(name, checked(schemas[name], input) as StageInput<Name>, state, lanes));
  // Temporal takes a workflow's type from its function's name.
  return Object.defineProperty(workflow, 'name', { value: name });
}

// With 2 s of latency, six requests at once use the whole budget. A unit of users makes four.
export const hnBackfill = workflowOf('hnBackfill', { queue: 'hn', count: 8 });
export const hnSync = workflowOf('hnSync', { queue: 'hn', count: 8 });
export const hnUsers = workflowOf('hnUsers', { queue: 'hn', count: 2 });
export const soEtl = workflowOf('soEtl');
export const soAnalyze = workflowOf('soAnalyze');
export const tfidf = workflowOf('tfidf');
export const verify = workflowOf('verify');
export const wikiParse = workflowOf('wikiParse');
export const wikiEditWars = workflowOf('wikiEditWars');
export const report = workflowOf('report');
export const migrate = workflowOf('migrate');
export const forget = workflowOf('forget');
