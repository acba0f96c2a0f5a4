import { hash } from 'node:crypto';
import { setImmediate as turn } from 'node:timers/promises';

const ITEMS_PER_TURN = 256;

export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

/** A short, stable name for JSON values. */
export const digest = (...values: unknown[]): string => hash('sha256', JSON.stringify(values)).slice(0, 20);

/** Call it for each item of a long loop that never really waits, so that the thread still sends its heartbeats. */
export async function shareThread(item: number): Promise<void> {
  if (item % ITEMS_PER_TURN === ITEMS_PER_TURN - 1) await turn();
}
