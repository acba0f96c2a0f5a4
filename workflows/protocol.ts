import type { Tally } from '../activities/stage.js';

/** Raise it with any change that an open run could not replay. Runs then start again from the lake's receipts. */
export const WORKFLOW_VERSION = 1;

/** The lake's id keeps lakes apart on a shared cluster. */
export const workflowQueue = (lakeId: string): string => `threadmill-v${WORKFLOW_VERSION}-${lakeId}`;

/** Units wait on queues of their own, so that planning and publishing never wait behind them. */
export const unitQueue = (queue: string, kind: 'cpu' | 'hn'): string => `${queue}-${kind}`;

export const PROGRESS_QUERY = 'progress';

/** Sent by a command that takes up an interrupted run: what is done by then counts as reused. */
export const RESUMED_SIGNAL = 'resumed';

export interface StageProgress extends Tally {
  stage: string;
  phase: 'planning' | 'reading' | 'publishing' | 'done';
  /** What `size` will reach. */
  total: number;
}

export interface Progress {
  stage?: StageProgress;
  /** The ids of the child workflows started so far. */
  children?: string[];
}
