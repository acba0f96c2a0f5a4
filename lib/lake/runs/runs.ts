import { digest } from '../../util/basics.js';
import { dropSnapshots } from '../answers/snapshots.js';
import { namesIn, readJson, remove, writeJson } from '../files.js';
import type { Lake } from '../lake.js';

const CLOSED_KEPT = 50;

/** What the lake knows of a workflow run, so that it can be shown, stopped or taken over with no server up. */
export interface RunRecord {
  id: string;
  name: string;
  input: unknown;
  /** The workflow version that it was started under. */
  version: number;
  /** The address of the user's cluster, if it ran on one. */
  cluster?: string;
  /** Its namespace there. */
  namespace?: string;
  /** `stopping` is a cancellation that the server has yet to hear of. */
  state: 'open' | 'stopping' | 'done' | 'failed' | 'stopped';
  startedAt: string;
  endedAt?: string;
  /** The numbers of its result. */
  counts?: Record<string, number>;
  error?: string;
}

/** A schedule's runs differ only in a trailing time, and share one record. */
const pathOf = (lake: Lake, id: string): string =>
  lake.path('_runs', `${digest(id.replace(/-\d{4}-\d\d-\d\dT[\d:.]+Z$/, ''))}.json`);

export const readRun = (lake: Lake, id: string): RunRecord | undefined => readJson(pathOf(lake, id));

/** Newest first. */
export const listRuns = (lake: Lake): RunRecord[] =>
  namesIn(lake.path('_runs'))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readJson<RunRecord>(lake.path('_runs', name)) ?? [])
    .sort((a, b) => ((a.endedAt ?? a.startedAt) < (b.endedAt ?? b.startedAt) ? 1 : -1));

export const isOpen = (run: RunRecord | undefined): boolean => run?.state === 'open';

/** Workers may be at it, since a cluster goes on until it hears of a cancellation. */
export const isLiveOnCluster = ({ cluster, state }: RunRecord): boolean =>
  cluster !== undefined && (state === 'open' || state === 'stopping');

export async function openRun(
  lake: Lake,
  run: Pick<RunRecord, 'id' | 'name' | 'input' | 'version' | 'cluster' | 'namespace'>,
): Promise<void> {
  const known = readRun(lake, run.id);
  const isSamePlace =
    known?.cluster === run.cluster && (!run.namespace || known?.namespace === run.namespace);
  if (known?.id === run.id && isOpen(known) && known.version === run.version && isSamePlace) return;
  await writeJson(pathOf(lake, run.id), {
    ...run,
    state: 'open',
    startedAt: new Date().toISOString(),
  } satisfies RunRecord);
}

/** A pipeline's children have no records, and their ids go on from the pipeline's after a slash. */
function isPartOfOpenRun(lake: Lake, workflowId: string): boolean {
  const names = workflowId.split('/');
  return names.some((_, i) => isOpen(readRun(lake, names.slice(0, i + 1).join('/'))));
}

/** Notes how a run ended, and frees the snapshots of all runs that have. */
export async function closeRun(
  lake: Lake,
  id: string,
  ending: Pick<RunRecord, 'state' | 'counts' | 'error'>,
): Promise<void> {
  const run = readRun(lake, id);
  if (run?.id === id && (run.state === 'open' || run.state === 'stopping')) {
    await writeJson(pathOf(lake, id), { ...run, ...ending, endedAt: new Date().toISOString() });
    const closed = listRuns(lake).filter(({ state }) => state !== 'open' && state !== 'stopping');
    for (const old of closed.slice(CLOSED_KEPT)) await remove(pathOf(lake, old.id));
  }
  await dropSnapshots(lake, (runId) => !isPartOfOpenRun(lake, runId));
}
