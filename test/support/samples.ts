import { join } from 'node:path';

const root = process.env.THREADMILL_SAMPLES;

/** `describe` for tests on the real sample files: shown as skipped unless THREADMILL_SAMPLES names their folder. */
export const describeSamples = root ? describe : describe.skip;

export const sample = (path) => join(root, path);
