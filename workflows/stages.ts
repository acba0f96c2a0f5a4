import type { z } from 'zod';
import type { StageInput, StageName, StageResult } from '../activities/stages.js';
import { stageInputs } from './inputs.js';
import { runStage, type LoopState } from './loop.js';
import { checked } from './steps.js';

/** Callers give only `input`. The state is for the workflow's own continuation. */
export type StageWorkflow<Name extends StageName> = (
  input: z.input<(typeof stageInputs)[Name]>,
  state?: LoopState,
) => Promise<StageResult<Name>>;

// Fails to compile where a schema and its stage disagree.
const schemas: { [Name in StageName]: z.ZodType<StageInput<Name>> } = stageInputs;

const workflowOf =
  <Name extends StageName>(name: Name, kind?: 'hn'): StageWorkflow<Name> =>
  (input, state) =>
    runStage(name, checked(schemas[name], input) as StageInput<Name>, state, kind);

export const hnBackfill = workflowOf('hnBackfill', 'hn');
export const soEtl = workflowOf('soEtl');
export const soAnalyze = workflowOf('soAnalyze');
export const tfidf = workflowOf('tfidf');
export const wikiParse = workflowOf('wikiParse');
