import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage, UserError } from '../activities/io/errors.js';
import { isLocked, takeLock } from '../activities/io/lock.js';
import type { Lake } from '../activities/lake/lake.js';
import { runFile } from '../worker/run-files.js';
import type { ClusterFlags } from './options.js';
import { openSession, type Session } from './session.js';
import { say } from './terminal.js';
import type { Request } from './workflow.js';

const MOST_RESTARTS = 5;
/** A worker that lasted this long is not in a crash loop. */
const STEADY_MS = 60_000;
const STOP_MS = 1500;
const LET_GO_MS = 2500;

type Ending = { result: unknown } | 'interrupted' | 'lost';

/** Follows the run in one session. */
async function follow(
  lake: Lake,
  session: Session,
  request: Request,
  interrupted: Promise<'interrupted'>,
): Promise<Ending> {
  const [{ cancel, resultOf, startOrAttach, workflowIdOf }, { watchProgress }] = await Promise.all([
    import('./workflow.js'),
    import('./watch.js'),
  ]);
  const id = workflowIdOf(lake, request);
  // Every command that awaits the run shares this lock.
  const awaited = lake.path('_work', 'run', `${id}.lock`);
  const isAlone = !(await isLocked(awaited));
  const lock = await takeLock(awaited, { shared: true, waitMs: 1000 });
  const lost = session.lost.then(() => 'lost' as const);
  const watching = new AbortController();

  const run = startOrAttach(session.client, lake, request, isAlone);
  const result = run.then(async ({ handle, wasOpen }) => {
    if (session.ui) say(`Web UI: ${session.ui}/namespaces/default/workflows/${id}`);
    if (wasOpen) say(isAlone ? `Resuming ${id}` : `Attached to ${id}, which another command started`);
    watchProgress(lake, session, handle, watching.signal);
    return { result: await resultOf(handle) };
  });
  let ending: Ending;
  try {
    // A dying server can fail a call a moment before its supervisor's socket closes.
    const lostOrFailed = async (error: unknown): Promise<'lost'> => {
      if (error instanceof UserError) throw error;
      if (await Promise.race([lost, sleep(500)])) return 'lost';
      const ifItLasts = session.cluster ? '' : ` If this repeats, delete ${lake.path('_temporal')} first.`;
      throw new UserError(
        `Temporal did not answer for ${id}: ${errorMessage((error as Error).cause ?? error)}\n` +
          `Finished units are kept. Run the same command to go on.${ifItLasts}`,
      );
    };
    ending = await Promise.race([result.catch(lostOrFailed), interrupted, lost]);
  } finally {
    watching.abort();
    lock?.release();
  }
  if (ending !== 'interrupted') return ending;

  if (await isLocked(awaited)) {
    say('\nLeft the run, which goes on for another command.');
  } else {
    await Promise.race([run.then(({ handle }) => cancel(handle)).catch(() => {}), sleep(STOP_MS)]);
    say('\nStopped. Finished units are kept.');
  }
  return ending;
}

/** Starts or resumes a workflow and waits for it, through crashes of its worker. Gives undefined after Ctrl-C. */
export async function runToEnd(
  lake: Lake,
  flags: ClusterFlags,
  request: Request,
): Promise<{ result: unknown } | undefined> {
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());
  const interrupted = once(stopping.signal, 'abort').then(() => 'interrupted' as const);
  for (let restarts = 0; restarts <= MOST_RESTARTS; restarts++) {
    const since = Date.now();
    const opening = openSession(lake, flags, stopping.signal);
    const session = await Promise.race([interrupted, opening]);
    if (session === 'interrupted') {
      await Promise.race([opening.then((late) => late.leave()).catch(() => {}), sleep(LET_GO_MS)]);
      return undefined;
    }
    const ending = await follow(lake, session, request, interrupted).finally(() => session.leave());
    if (ending !== 'lost') return ending === 'interrupted' ? undefined : ending;
    say('The worker or the Temporal server ended. Starting them again.');
    if (Date.now() - since > STEADY_MS) restarts = 0;
  }
  throw new UserError(
    `The worker keeps ending, perhaps for lack of memory. Finished units are kept.\nIts log is ${runFile(lake, 'supervisor.log')}.`,
  );
}
