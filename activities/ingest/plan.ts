import { digest } from '../io/digest.js';
import { UserError } from '../io/errors.js';
import { findFiles, type FoundFile } from '../io/inputs.js';
import { sum } from '../io/sum.js';
import { refuseMixedKinds } from '../lake/kinds.js';
import type { Lake } from '../lake/lake.js';
import { assertSameKind, sampleFolder } from '../lake/sample.js';
import type { MergedTable } from '../lake/table.js';
import { activityCount, type PlannedFile, type PlannedUnit } from './input.js';
import { isSizing } from './sizing.js';
import type { Skipped } from './source.js';

const SKIPPED_LISTED = 100;

export interface FilePlan {
  inputs: string[];
  /** What the inputs expanded to, to notice files that come, go or change while the run is open. */
  listing: string;
  /** The inputs to read, or while any archive needs it, the streams to size. */
  files: PlannedFile[];
  skipped: Skipped[];
}

const find = (lake: Lake, inputs: string[]): Promise<FoundFile[]> =>
  findFiles(inputs, (path) => lake.owns(path));

/** Skipped files count by name alone, so that a log beside the inputs may grow. */
function listingOf(found: FoundFile[], files: PlannedFile[]): string {
  const read = new Set(files.map((file) => file.path));
  return digest(found.map((file) => (read.has(file.path) ? file : file.path)));
}

export const isCurrent = async (lake: Lake, plan: FilePlan): Promise<boolean> =>
  listingOf(await find(lake, plan.inputs), plan.files) === plan.listing;

export async function planFiles(
  lake: Lake,
  inputs: string[],
  advice: string,
  inspectAll: (found: FoundFile[]) => Promise<(PlannedFile | Skipped)[][]>,
): Promise<FilePlan> {
  const found = await find(lake, inputs);
  for (const { path } of found) assertSameKind(lake, path.startsWith(sampleFolder(lake)));

  const byId = new Map<string, PlannedFile>();
  const skipped: Skipped[] = [];
  for (const file of (await inspectAll(found)).flat()) {
    if ('reason' in file) skipped.push(file);
    else if (byId.has(file.id))
      skipped.push({ path: file.name, reason: `it is a copy of ${byId.get(file.id)!.name}` });
    else byId.set(file.id, file);
  }
  if (byId.size === 0) {
    const list = skipped.slice(0, 10).map(({ path, reason }) => `  ${path}: ${reason}\n`);
    throw new UserError(`None of the files found can be read:\n${list.join('')}${advice}`);
  }
  if (skipped.length > SKIPPED_LISTED) {
    const { length } = skipped.splice(SKIPPED_LISTED);
    skipped.push({ path: `${length} more files`, reason: 'too many to list' });
  }
  const files = [...byId.values()];
  return {
    inputs,
    listing: listingOf(found, files),
    files: files.some(isSizing) ? files.filter(isSizing) : files,
    skipped,
  };
}

export const totalActivities = (plan: FilePlan): number => sum(plan.files.map(activityCount));

/** The plan's activities from `from` up to, but without, `to`. */
export function activitiesOf(plan: FilePlan, from = 0, to = Infinity): PlannedUnit[] {
  const units: PlannedUnit[] = [];
  let first = 0;
  for (const file of plan.files) {
    const count = activityCount(file);
    for (let index = Math.max(0, from - first); index < Math.min(count, to - first); index++)
      units.push({ file, index });
    first += count;
  }
  return units;
}

/** The units of the sizing passes that the plan's members needed. */
export function sizingUnits(plan: FilePlan): number {
  const streams = plan.files
    .filter((file) => file.stretch)
    .map((file): [string, number] => [
      `${file.origin.slice!.start} ${file.path}`,
      activityCount({ ...file, stretch: undefined }),
    ]);
  return sum([...new Map(streams).values()]);
}

/** Publishing checks this too, but only after hours of reading. */
export async function checkKinds(lake: Lake, table: MergedTable, { files }: FilePlan): Promise<void> {
  const layouts = files.map((file) => file.layout).filter((layout) => layout.kind);
  for (const collection of new Set(layouts.map((layout) => layout.collection))) {
    const kinds = layouts.filter((layout) => layout.collection === collection).map((layout) => layout.kind!);
    await lake.sql((sql) => refuseMixedKinds(lake, sql, table, collection, { kinds }));
  }
}
