import { setTimeout as sleep } from 'node:timers/promises';
import type { Lake } from '../../lib/lake/lake.js';
import { UserError } from '../../lib/util/errors.js';
import { runFile } from '../../worker/server/run-files.js';
import { say } from '../render/terminal.js';
import { openSession, type Session, type SessionOptions } from './session.js';

const MAX_RESTARTS = 5;
/** A worker that lasted this long is not in a crash loop. */
const STEADY_MS = 60_000;
/** After Ctrl-C, a session that is still opening gets this long, so that it can be closed in order. */
const LEAVE_MS = 2500;

export type Ending<T> = { result: T } | 'interrupted' | 'lost';

/** Runs `use` in a session, and again in a new one each time the server or worker dies. Gives undefined after Ctrl-C. */
export async function throughCrashes<T>(
  lake: Lake,
  options: SessionOptions,
  use: (session: Session, interrupted: Promise<'interrupted'>) => Promise<Ending<T>>,
): Promise<{ result: T } | undefined> {
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());
  const interrupted = new Promise<'interrupted'>((resolve) =>
    stopping.signal.addEventListener('abort', () => resolve('interrupted')),
  );
  for (let restarts = 0; restarts <= MAX_RESTARTS; restarts++) {
    const since = Date.now();
    const opening = openSession(lake, options, stopping.signal);
    const session = await Promise.race([interrupted, opening]);
    if (session === 'interrupted') {
      await Promise.race([opening.then((late) => late.leave()).catch(() => {}), sleep(LEAVE_MS)]);
      return undefined;
    }
    const ending = await use(session, interrupted).finally(() => session.leave());
    if (ending !== 'lost') return ending === 'interrupted' ? undefined : ending;
    say('The worker or the Temporal server ended. Starting them again.');
    if (Date.now() - since > STEADY_MS) restarts = 0;
  }
  throw new UserError(
    `The worker keeps ending, perhaps for lack of memory. Finished units are kept.\nIts log is ${runFile(lake, 'supervisor.log')}.`,
  );
}
