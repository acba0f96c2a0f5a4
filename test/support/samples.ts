import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeSlowIf, isInTest, skipForLackOf } from './needs.js';

const root = process.env.THREADMILL_SAMPLES;

/** `describe` for tests on the real sample files. They are slow, and skipped unless THREADMILL_SAMPLES is set. */
export const describeSamples = (title, body) => describeSlowIf(root, 'THREADMILL_SAMPLES', title, body);

/** The path of a real sample. If it is missing, the test that asks for it is skipped. */
export function sample(name) {
  const path = join(root ?? '', name);
  if (isInTest() && !(root && existsSync(path))) skipForLackOf(`the sample ${name}`);
  return path;
}
