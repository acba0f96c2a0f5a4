import type { Stage } from './stage.js';

/** Every stage by name. Each loads on first use, so a run pays only for the source that it reads. */
export const stages = {
  hnBackfill: async () => (await import('./hn/backfill.js')).hnBackfill,
  hnSync: async () => (await import('./hn/sync.js')).hnSync,
  hnUsers: async () => (await import('./hn/users.js')).hnUsers,
  soEtl: async () => (await import('./so/etl.js')).soEtl,
  soAnalyze: async () => (await import('./so/analyze.js')).soAnalyze,
  wikiParse: async () => (await import('./wiki/parse.js')).wikiParse,
  wikiEditWars: async () => (await import('./wiki/wars/stage.js')).wikiEditWars,
  tfidf: async () => (await import('./text/tfidf.js')).tfidfStage((await import('./corpora.js')).corpora),
  verify: async () => (await import('./verify/stage.js')).verify,
  report: async () => (await import('./report/stage.js')).report,
};

export type StageName = keyof typeof stages;

type Loaded<Name extends StageName> = Awaited<ReturnType<(typeof stages)[Name]>>;
export type StageInput<Name extends StageName> = Parameters<Loaded<Name>['plan']>[1];
export type StageResult<Name extends StageName> = Awaited<ReturnType<Loaded<Name>['finish']>>;

export const loadStage = (name: StageName): Promise<Stage> => stages[name]();
