import type { Lake } from '../activities/lake/lake.js';

/** The files by which a lake's commands, supervisor and server find each other. */
export const runFile = (
  lake: Lake,
  name:
    'supervisor.lock' | 'supervisor.json' | 'supervisor.log' | 'server.lock' | 'server.pid' | 'server.log',
): string => lake.path('_work', 'run', name);

/** The content of supervisor.json. */
export interface SupervisorCard {
  host: string;
  pid: number;
  port: number;
}

/** The one line that the supervisor sends to each command. */
export type Greeting = { root: string; address: string; ui: string } | { error: string };

/** The supervisor touches its card this often, since a lock may not be visible from another host. */
export const CARD_REFRESH_MS = 5000;
