import { digest } from '../io/digest.js';
import { UserError } from '../io/errors.js';
import { findFiles, type FoundFile } from '../io/inputs.js';
import type { Lake } from '../lake/lake.js';
import { assertSameKind, sampleFolder } from '../lake/sample.js';
import { unitCount, type PlannedFile, type Skipped } from './source.js';
import type { PlannedUnit } from './stitch.js';

const SKIPPED_LISTED = 100;

export interface FilePlan {
  inputs: string[];
  /** What the inputs expanded to, to notice files that come, go or change while the run is open. */
  listing: string;
  files: PlannedFile[];
  skipped: Skipped[];
}

const find = (lake: Lake, inputs: string[]): Promise<FoundFile[]> =>
  findFiles(inputs, (path) => lake.owns(path));

/** Skipped files count by name alone, so that a log beside the inputs may grow. */
function listingOf(found: FoundFile[], files: Iterable<PlannedFile>): string {
  const read = new Set(Array.from(files, (file) => file.path));
  return digest(found.map((file) => (read.has(file.path) ? file : file.path)));
}

export const isCurrent = async (lake: Lake, plan: FilePlan): Promise<boolean> =>
  listingOf(await find(lake, plan.inputs), plan.files) === plan.listing;

export async function planFiles(
  lake: Lake,
  inputs: string[],
  inspectAll: (found: FoundFile[]) => Promise<(PlannedFile | Skipped)[]>,
): Promise<FilePlan> {
  const found = await find(lake, inputs);
  for (const { path } of found) assertSameKind(lake, path.startsWith(sampleFolder(lake)));

  const files = new Map<string, PlannedFile>();
  const skipped: Skipped[] = [];
  for (const file of await inspectAll(found)) {
    if ('reason' in file) skipped.push(file);
    else if (files.has(file.id))
      skipped.push({ path: file.path, reason: `it is a copy of ${files.get(file.id)!.path}` });
    else files.set(file.id, file);
  }
  if (files.size === 0) {
    const list = skipped.slice(0, 10).map(({ path, reason }) => `  ${path}: ${reason}\n`);
    throw new UserError(
      `None of the files found can be read:\n${list.join('')}Check the path given to --input.`,
    );
  }
  if (skipped.length > SKIPPED_LISTED) {
    const { length } = skipped.splice(SKIPPED_LISTED);
    skipped.push({ path: `${length} more files`, reason: 'too many to list' });
  }
  return { inputs, listing: listingOf(found, files.values()), files: [...files.values()], skipped };
}

export const totalUnits = (plan: FilePlan): number =>
  plan.files.reduce((sum, file) => sum + unitCount(file), 0);

/** The plan's units from `from` up to, but without, `to`. */
export function unitsOf(plan: FilePlan, from: number, to: number): PlannedUnit[] {
  const units: PlannedUnit[] = [];
  let first = 0;
  for (const file of plan.files) {
    const count = unitCount(file);
    for (let index = Math.max(0, from - first); index < Math.min(count, to - first); index++)
      units.push({ file, index });
    first += count;
  }
  return units;
}
