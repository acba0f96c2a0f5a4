import { fileSources } from './sources.js';
import type { Stage } from './stage.js';

/**
 * Every stage by name, each after those whose tables it reads. Each loads on first use, so a run pays only for the
 * source that it reads.
 */
export const stages = {
  migrate: { load: async () => (await import('./migrate/stage.js')).migrate },
  ...fileSources,
  forget: { load: async () => (await import('./forget/stage.js')).forget },
  hnBackfill: { load: async () => (await import('./hn/backfill.js')).hnBackfill },
  hnSync: { load: async () => (await import('./hn/sync.js')).hnSync },
  hnUsers: { load: async () => (await import('./hn/users.js')).hnUsers },
  soAnalyze: { load: async () => (await import('./so/analyze.js')).soAnalyze },
  wikiEditWars: { load: async () => (await import('./wiki/wars/stage.js')).wikiEditWars },
  tfidf: {
    load: async () => (await import('./text/tfidf.js')).tfidfStage((await import('./corpora.js')).corpora),
  },
  verify: { load: async () => (await import('./verify/stage.js')).verify },
  report: { load: async () => (await import('./report/stage.js')).report },
};

export type StageName = keyof typeof stages;

type Loaded<Name extends StageName> = Awaited<ReturnType<(typeof stages)[Name]['load']>>;
export type StageInput<Name extends StageName> = Parameters<Loaded<Name>['plan']>[1];
export type StageResult<Name extends StageName> = Awaited<ReturnType<Loaded<Name>['finish']>>;

export const loadStage = (name: StageName): Promise<Stage> => stages[name].load();
