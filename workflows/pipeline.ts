import {
  ApplicationFailure,
  defineQuery,
  defineSignal,
  executeChild,
  getExternalWorkflowHandle,
  isCancellation,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { z } from 'zod';
import { pipelineInput, stagesOf, type PipelineConfig } from './inputs/index.js';
import { rootCause, runActivities } from './shared/activities.js';
import { asMarkdown, summaryOf } from './shared/describe.js';
import { PROGRESS_QUERY, RESUMED_SIGNAL, type Progress } from './shared/protocol.js';
import { recorded } from './shared/recorded.js';
import { checked } from './shared/run.js';
import type * as stages from './stages.js';

const { prepareSample, listCollections } = runActivities;

type StageName = keyof PipelineConfig;
type StageResult<Name extends StageName> = Awaited<ReturnType<(typeof stages)[Name]>>;
type AnalysisName = 'soAnalyze' | 'tfidf' | 'wikiEditWars';

const RUNNING = '**running**';

const COLLECTION_OPTIONS = { so: 'site', wiki: 'wiki', hn: undefined };
type Source = keyof typeof COLLECTION_OPTIONS;
type Options = Record<string, unknown>;

/** The stages that have a place in the branches below. Any other is a source with no analysis, and a branch by itself. */
const PLACED: StageName[] = [
  'hnBackfill',
  'hnSync',
  'hnUsers',
  'wikiParse',
  'wikiEditWars',
  'soEtl',
  'soAnalyze',
  'tfidf',
  'verify',
  'report',
];

/** An analysis that covered several sites or wikis gives one result for each. */
export type PipelineResult = {
  [Name in StageName]?: Name extends AnalysisName
    ? StageResult<Name> | StageResult<Name>[]
    : StageResult<Name>;
};

export const pipeline = (input: z.input<typeof pipelineInput>): Promise<PipelineResult> =>
  recorded(input, () => runBranches(input));

/** The sources' branches side by side, as child workflows, then the report. A failed one lets the others finish, then fails the run. */
async function runBranches(input: z.input<typeof pipelineInput>): Promise<PipelineResult> {
  /** Each child workflow's state by its id, in Markdown. */
  const children = new Map<string, string>();
  setHandler(defineQuery<Progress>(PROGRESS_QUERY), () => ({ children: [...children.keys()] }));
  setHandler(defineSignal<[number]>(RESUMED_SIGNAL), async (atMs) => {
    // A child may close before the signal reaches it.
    await Promise.allSettled(
      [...children]
        .filter(([, state]) => state === RUNNING)
        .map(([id]) => getExternalWorkflowHandle(id).signal(RESUMED_SIGNAL, atMs)),
    );
  });

  const config = stagesOf(checked(pipelineInput, input).config ?? (await prepareSample()));
  const results: Record<string, unknown> = {};
  const failures: string[] = [];

  function show(childId: string, state: string): void {
    children.set(childId, state);
    const nameOf = (id: string): string => asMarkdown(id.slice(workflowInfo().workflowId.length + 1));
    setCurrentDetails([...children].map(([id, each]) => `- ${nameOf(id)}: ${each}`).join('\n'));
  }

  /** Gives undefined if the stage failed. */
  async function attempt<T>(name: string, work: Promise<T>): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (isCancellation(error)) throw error;
      failures.push(`${name} failed. ${rootCause(error).message}`);
      return undefined;
    }
  }

  async function child(name: StageName, options: Options, suffix = ''): Promise<unknown> {
    const { workflowId: parent, taskTimeoutMs } = workflowInfo();
    const workflowId = `${parent}/${name}${suffix}`;
    show(workflowId, RUNNING);
    const running = executeChild(name, {
      workflowId,
      args: [options],
      workflowTaskTimeout: taskTimeoutMs,
      staticSummary: summaryOf(name, options),
      memo: { isRecorded: true },
    });
    running.then(
      () => show(workflowId, 'done'),
      (error: unknown) =>
        show(
          workflowId,
          isCancellation(error) ? 'cancelled' : `**failed.** ${asMarkdown(rootCause(error).message, 500)}`,
        ),
    );
    return attempt(name, running);
  }

  async function ingest(name: StageName): Promise<boolean> {
    if (!config[name]) return true;
    results[name] = await child(name, config[name]);
    return results[name] !== undefined;
  }

  /** Sites and wikis are never pooled: an analysis that names none covers each. */
  async function analyse(name: AnalysisName, source: Source, options: Options | undefined): Promise<void> {
    if (!options) return;
    const kind = COLLECTION_OPTIONS[source];
    const held =
      kind && !options[kind] ? ((await attempt(name, listCollections(source as 'so' | 'wiki'))) ?? []) : [];
    results[name] =
      held.length > 1
        ? await Promise.all(held.map((each) => child(name, { ...options, [kind!]: each }, `/${each}`)))
        : await child(name, options);
  }

  async function branch(
    source: Source,
    ingestions: StageName[],
    analyses: [AnalysisName, Options | undefined][],
  ): Promise<void> {
    for (const name of ingestions) if (!(await ingest(name))) return;
    if (config.tfidf?.source === source) analyses.push(['tfidf', config.tfidf]);
    await Promise.all(analyses.map(([name, options]) => analyse(name, source, options)));
  }

  await Promise.all([
    branch('hn', ['hnBackfill', 'hnSync', 'hnUsers'], []),
    branch('wiki', ['wikiParse'], [['wikiEditWars', config.wikiEditWars]]),
    branch('so', ['soEtl'], [['soAnalyze', config.soAnalyze]]),
    ...(Object.keys(config) as StageName[]).filter((name) => !PLACED.includes(name)).map(ingest),
  ]);
  if (failures.length === 0) await ingest('verify');
  // It shows only what is current, so it is worth having after a failure too.
  const report = (await child('report', config.report!)) as StageResult<'report'> | undefined;
  if (failures.length === 0) return { ...results, report };
  const finished = Object.keys(results).filter(
    (name) => results[name] && !failures.some((text) => text.startsWith(name)),
  );
  const kept =
    finished.length > 0 ? `\nThese stages finished and are kept: ${finished.sort().join(', ')}.` : '';
  const written = report ? `\nThe report of what the lake holds: ${report.path}` : '';
  throw ApplicationFailure.nonRetryable(`${failures.join('\n')}${kept}${written}`, 'StageFailed');
}
