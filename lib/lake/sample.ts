import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { UserError } from '../util/errors.js';
import { namesIn, writeJson } from './files.js';
import type { Lake } from './lake.js';

const markerOf = (lake: Lake): string => lake.path('_receipts', 'synthetic.json');

export const isSampleLake = (lake: Lake): boolean => existsSync(markerOf(lake));

/** Where the sample's synthetic input files are kept. */
export const sampleFolder = (lake: Lake): string => lake.path('_work', 'sample');

/** The path of one such file. It is written only once, so that a second run can reuse its units. */
export async function sampleFile(lake: Lake, name: string, text: () => Iterable<string>): Promise<string> {
  const path = join(sampleFolder(lake), name);
  await mkdir(sampleFolder(lake), { recursive: true });
  if (!existsSync(path)) await writeFileAtomic(path, [...text()].join(''));
  return path;
}

/** Sets a lake aside for synthetic rows, unless it already holds others. */
export async function claimForSample(lake: Lake): Promise<void> {
  if (isSampleLake(lake)) return;
  if (namesIn(lake.path('_receipts')).length > 0) {
    throw new UserError(
      `The lake at ${lake.root} holds real data, which the sample's synthetic rows would mix with.\n` +
        'Leave out --data-path, or name a new folder.',
    );
  }
  await writeJson(markerOf(lake), { synthetic: true });
}

/** Keeps real rows out of a sample lake, and synthetic rows out of any other. */
export function assertSameKind(lake: Lake, synthetic: boolean): void {
  if (synthetic === isSampleLake(lake)) return;
  throw new UserError(
    synthetic
      ? 'Synthetic inputs are only for the sample.\nRun npx start-workflow pipeline --sample.'
      : `The lake at ${lake.root} holds the synthetic sample, which real rows would mix with.\nChoose another --data-path.`,
  );
}
