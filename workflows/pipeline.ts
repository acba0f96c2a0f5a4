import {
  ApplicationFailure,
  defineQuery,
  defineSignal,
  executeChild,
  getExternalWorkflowHandle,
  isCancellation,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { z } from 'zod';
import type { StageName, StageResult } from '../activities/stages.js';
import { pipelineInput, type PipelineConfig } from './inputs.js';
import { PROGRESS_QUERY, RESUMED_SIGNAL, type Progress } from './protocol.js';
import { checked, rootCause, step } from './steps.js';

type AnalysisName = 'soAnalyze' | 'tfidf' | 'wikiEditWars';

const COLLECTION_OPTIONS = { so: 'site', wiki: 'wiki', hn: undefined };
type Source = keyof typeof COLLECTION_OPTIONS;
type Options = Record<string, unknown>;

/** An analysis that covered several sites or wikis gives one result for each. */
export type PipelineResult = {
  [Name in StageName]?: Name extends AnalysisName
    ? StageResult<Name> | StageResult<Name>[]
    : StageResult<Name>;
};

/** The three branches side by side, as child workflows. A failed one lets the others finish, then fails the run. */
export async function pipeline(input: z.input<typeof pipelineInput>): Promise<PipelineResult> {
  const children: string[] = [];
  const open = new Set<string>();
  setHandler(defineQuery<Progress>(PROGRESS_QUERY), () => ({ children }));
  setHandler(defineSignal<[number]>(RESUMED_SIGNAL), async (atMs) => {
    // A child may close before the signal reaches it.
    await Promise.allSettled(
      [...open].map((id) => getExternalWorkflowHandle(id).signal(RESUMED_SIGNAL, atMs)),
    );
  });

  const config: PipelineConfig =
    checked(pipelineInput, input).config ?? (await step<PipelineConfig>('prepareSample', []));
  const results: Record<string, unknown> = {};
  const failures: string[] = [];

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

  async function child(name: StageName, options: object, suffix = ''): Promise<unknown> {
    const { workflowId: parent, taskTimeoutMs } = workflowInfo();
    const workflowId = `${parent}/${name}${suffix}`;
    children.push(workflowId);
    open.add(workflowId);
    const running = executeChild(name, { workflowId, args: [options], workflowTaskTimeout: taskTimeoutMs });
    return attempt(
      name,
      running.finally(() => open.delete(workflowId)),
    );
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
      kind && !options[kind]
        ? ((await attempt(name, step<string[]>('listCollections', [source]))) ?? [])
        : [];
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
    const tfidf = config.tfidf ?? (config.soEtl && {});
    if ((tfidf?.source ?? 'so') === source) analyses.push(['tfidf', tfidf]);
    await Promise.all(analyses.map(([name, options]) => analyse(name, source, options)));
  }

  await Promise.all([
    branch('hn', ['hnBackfill', 'hnSync', 'hnUsers'], []),
    branch('wiki', ['wikiParse'], [['wikiEditWars', config.wikiEditWars ?? (config.wikiParse && {})]]),
    branch('so', ['soEtl'], [['soAnalyze', config.soAnalyze ?? (config.soEtl && {})]]),
  ]);
  if (failures.length === 0) return results;
  const finished = Object.keys(results).filter(
    (name) => results[name] && !failures.some((text) => text.startsWith(name)),
  );
  const kept =
    finished.length > 0 ? `\nThese stages finished and are kept: ${finished.sort().join(', ')}.` : '';
  throw ApplicationFailure.nonRetryable(`${failures.join('\n')}${kept}`, 'StageFailed');
}
