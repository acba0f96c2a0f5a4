// Every activity by name. Each module loads on first use, so a run pays only for the source that it reads.
import type { ActivityContext } from './context.js';

export type Activity = (context: ActivityContext, ...args: never[]) => Promise<unknown>;

type ActivityNames<Module> = {
  [Name in keyof Module]: Module[Name] extends Activity ? Name : never;
}[keyof Module];

interface ActivityModule {
  load(): Promise<object>;
  names: string[];
}

const lazy = <Module extends object>(
  load: () => Promise<Module>,
  ...names: (ActivityNames<Module> & string)[]
): ActivityModule => ({ load, names });

/** A module that bears a workflow's name is loaded while the server starts for that workflow. */
export const activityModules: Record<string, ActivityModule> = {
  units: lazy(() => import('./units.js'), 'listUnits'),
  downloads: lazy(() => import('./ingest/downloads.js'), 'planDownloads', 'downloadFile'),
  files: lazy(() => import('./ingest/activities.js'), 'planFiles', 'sizeArchive', 'saveSizes', 'rereadInput'),
  publication: lazy(
    () => import('./ingest/publication.js'),
    'confirmBoundaries',
    'confirmBoundariesSoFar',
    'publishPartition',
    'clearStaged',
  ),
  soEtl: lazy(() => import('./so/etl.js'), 'parsePosts', 'finishPosts'),
  wikiParse: lazy(() => import('./wiki/parse.js'), 'parseRevisions', 'finishRevisions'),
  hnBackfill: lazy(() => import('./hn/backfill.js'), 'planBackfill'),
  hnSync: lazy(() => import('./hn/sync.js'), 'planSync'),
  items: lazy(() => import('./hn/items.js'), 'fetchItems', 'publishItems', 'finishItems'),
  hnUsers: lazy(() => import('./hn/users.js'), 'planUsers', 'fetchUsers', 'publishUsers', 'finishUsers'),
  soAnalyze: lazy(() => import('./so/analyze.js'), 'planPostAnalysis', 'findMentions', 'rankPostsAndUsers'),
  wikiEditWars: lazy(
    () => import('./wiki/wars/activities.js'),
    'planEditWars',
    'readHistories',
    'compareBusyDays',
  ),
  tfidf: lazy(
    () => import('./tfidf/activities.js'),
    'planTfidf',
    'gatherText',
    'countTerms',
    'countDocuments',
    'scoreTerms',
    'listTopTerms',
  ),
  report: lazy(
    () => import('./report/activities.js'),
    'planReport',
    'countRows',
    'drawSection',
    'writeReport',
  ),
  verify: lazy(() => import('./verify/activities.js'), 'planVerify', 'checkLake', 'giveVerdict'),
  forget: lazy(() => import('./forget/activities.js'), 'planForget', 'finishForget'),
  migrate: lazy(
    () => import('./migrate/activities.js'),
    'planRewriting',
    'rewriteFiles',
    'swapInFiles',
    'planRereading',
    'endRereading',
    'keepOldRows',
    'endMigration',
  ),
};

export const activityNames: string[] = Object.values(activityModules).flatMap(({ names }) => names);

export async function loadActivity(name: string): Promise<Activity> {
  const module = await Object.values(activityModules)
    .find(({ names }) => names.includes(name))!
    .load();
  return (module as Record<string, Activity>)[name]!;
}
