import { hash } from 'node:crypto';

/** A short, stable name for JSON values. */
export const digest = (...values: unknown[]): string => hash('sha256', JSON.stringify(values)).slice(0, 20);
