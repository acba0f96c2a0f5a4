import { setImmediate as turn } from 'node:timers/promises';

const ITEMS_A_TURN = 256;

/** Call it for each item of a long loop that never really waits, so that the thread still sends its heartbeats. */
export async function shareThread(item: number): Promise<void> {
  if (item % ITEMS_A_TURN === ITEMS_A_TURN - 1) await turn();
}
