// Brings a lake from format 1 to format 2: first every file gains its new columns, and then the inputs that overlapped
// are read again, one site or wiki at a time.
import prettyBytes from 'pretty-bytes';
import { freeBytesAt, readJson, remove, writeJson } from '../../lib/lake/files.js';
import type { Lake } from '../../lib/lake/lake.js';
import { loadPlan, savePlan } from '../../lib/lake/runs/plans.js';
import { collectionOf, filesOf, partitionAt } from '../../lib/lake/table.js';
import { readLedgers } from '../../lib/lake/write/ledger.js';
import { digest, sum } from '../../lib/util/basics.js';
import { errorMessage, UserError } from '../../lib/util/errors.js';
import { collectionsOf } from '../analysis/collection.js';
import type { Batch } from '../ingest/batches.js';
import { shownName } from '../ingest/input.js';
import { knownInputs } from '../ingest/known.js';
import { totalActivities } from '../ingest/plan.js';
import {
  finishRereading,
  listRereads,
  outlineChange,
  reread,
  rereadInThread,
  stageOf,
  startRereading,
  type Rereading,
  type RereadJob,
} from '../rereading.js';
import { fileSources, type FileSourceName } from '../sources.js';
import { pageOf, type Plan, type Stage } from '../stage.js';
import { isDamaged, isRewritten, migrationPath, oldFiles, rewrite, swapIn, type OldFile } from './files.js';
import { dateInputs, Origins } from './origins.js';

const UNIT_BYTES = 64 << 20;
const UNIT_FILES = 32;
/** The new columns add little, and the inputs that are read again need room too. */
const SPARE = 1.1;
const NOTES_LISTED = 100;
const REWRITING = 'rewriting';

export interface MigrateResult {
  format: number;
  /** The files that are damaged, and the inputs whose rows may be the wrong ones. */
  notes: string[];
}

/** A part of the migration. Each leaves a note under its `name` when it ends, and is then not planned again. */
type MigratePlan = { name: string; total: number } & ({ groups: OldFile[][] } | Rereading);

type Job = RereadJob | { files: OldFile[] };

const SOURCES = Object.keys(fileSources) as FileSourceName[];

const endOf = (lake: Lake, name: string): { error?: string } | undefined =>
  readJson(migrationPath(lake, `${digest(name)}.json`));

const end = (lake: Lake, name: string, error?: string): Promise<void> =>
  writeJson(migrationPath(lake, `${digest(name)}.json`), { error });

/** An input that cannot be read again must not keep the whole lake from being used. Its rows stay as they are. */
async function unlessRefused<T>(lake: Lake, name: string, work: () => Promise<T>): Promise<T | undefined> {
  if (endOf(lake, name)) return undefined;
  try {
    return await work();
  } catch (error) {
    // From a thread, only the error's name is left.
    if ((error as Error).name !== UserError.name) throw error;
    await end(lake, name, errorMessage(error));
    return undefined;
  }
}

const bytesIn = (files: OldFile[]): number => sum(files.map(({ bytes }) => bytes));

async function planRewriting(lake: Lake): Promise<Plan> {
  const files = await oldFiles(lake);
  const [needed, free] = [
    SPARE * bytesIn(files.filter((file) => !isRewritten(lake, file))),
    freeBytesAt(lake.root),
  ];
  if (needed > free) {
    throw new UserError(
      `Upgrading the lake at ${lake.root} needs ${prettyBytes(needed)} of free disk for a while, and there are ${prettyBytes(free)}.\n` +
        'No table was changed. Make room, then run the same command.',
    );
  }
  await lake.enter('migrating');
  await dateInputs(lake);
  const groups: OldFile[][] = [];
  for (const file of files) {
    const last = groups.at(-1);
    if (last && last.length < UNIT_FILES && bytesIn([...last, file]) <= UNIT_BYTES) last.push(file);
    else groups.push([file]);
  }
  const plan: MigratePlan = { name: REWRITING, total: groups.length, groups };
  return {
    id: await savePlan(lake, plan),
    size: bytesIn(files),
    step: 'adding the new columns',
    isPrelude: true,
  };
}

/** For each of a source's collections, the inputs that some partition wants to have read again. */
async function dueInputs(lake: Lake, source: FileSourceName): Promise<Map<string, Set<string>>> {
  const due = new Map<string, Set<string>>();
  for (const table of fileSources[source].tables) {
    const sound = filesOf(lake, table).filter((path) => !isDamaged(lake, path));
    for (const [path, ledger] of await lake.sql((sql) => readLedgers(sql, sound))) {
      const collection = collectionOf(partitionAt(lake, table, path));
      for (const id of Object.keys(ledger).filter((each) => ledger[each]!.isDue))
        due.set(collection, (due.get(collection) ?? new Set<string>()).add(id));
    }
  }
  return due;
}

/** The list is kept, since the ledgers stop showing an input as due a moment before its reading is complete. */
async function collectionsToReread(lake: Lake): Promise<[FileSourceName, string, string[]][]> {
  const path = migrationPath(lake, 'due.json');
  const list = readJson<[FileSourceName, string, string[]][]>(path) ?? [];
  if (list.length > 0) return list;
  for (const source of SOURCES)
    for (const [collection, ids] of await dueInputs(lake, source)) list.push([source, collection, [...ids]]);
  await writeJson(path, list);
  return list;
}

async function planRereading(lake: Lake): Promise<Plan | undefined> {
  for (const [source, collection, ids] of await collectionsToReread(lake)) {
    const name = `${source} ${collection}`;
    const planned = await unlessRefused(lake, name, async () => {
      const outline = await outlineChange(lake, source, { reread: ids });
      const rereading = await startRereading(lake, source, outline);
      const plan: MigratePlan = { ...rereading, name, total: totalActivities(outline) };
      return { id: await savePlan(lake, plan), size: rereading.size };
    });
    if (planned) return { ...planned, step: `reading ${collection} again`, isPrelude: true };
  }
  return undefined;
}

async function notesOn(lake: Lake, source: FileSourceName): Promise<string[]> {
  const { tables } = fileSources[source];
  const names = new Map(knownInputs(lake, tables).map(({ file }) => [file.id, shownName(file)]));
  return [...(await dueInputs(lake, source))].flatMap(([collection, ids]) => {
    const error = endOf(lake, `${source} ${collection}`)?.error;
    const notes = [...ids].map(
      (id) =>
        `${names.get(id) ?? 'An input without receipts'} ${error ? 'was not read again' : 'is gone or has changed'}. ` +
        `Its rows are mixed with others of ${collection}, and may have the wrong values or dates. Loading it again mends that.`,
    );
    return error ? [...notes, error] : notes;
  });
}

export const migrate: Stage<object, MigrateResult, Batch, null, Job> = {
  async preview(lake) {
    if (lake.state() === 'current') return { work: ['The lake has the current format'] };
    const files = (await oldFiles(lake)).filter((file) => !isRewritten(lake, file));
    const work = [
      `Upgrades the lake to format 2: it rewrites ${files.length} files (${prettyBytes(bytesIn(files))}) with new columns, and keeps every row`,
      'Where inputs overlapped, it reads those that are still there again, and names the others',
    ];
    return { work, tableBytes: 0, peakBytes: Math.round(SPARE * bytesIn(files)) };
  },

  async plan({ lake }) {
    const isOpen = lake.state() !== 'current';
    if (isOpen && !endOf(lake, REWRITING)) return planRewriting(lake);
    const nothing: MigratePlan = { name: 'nothing', total: 0, groups: [] };
    return (isOpen && (await planRereading(lake))) || { id: await savePlan(lake, nothing), size: 0 };
  },

  list(context, id, from) {
    const { lake } = context;
    const plan = loadPlan<MigratePlan>(lake, id);
    if ('source' in plan) return listRereads(context, plan, from);
    const look = (files: OldFile[]): string | { size: number } =>
      files.every((file) => isRewritten(lake, file)) ? { size: bytesIn(files) } : files[0]!.path;
    return pageOf(from, plan.total, (to) => Promise.resolve(plan.groups.slice(from, to).map(look)));
  },

  async run(context, id, unit) {
    const { lake } = context;
    const plan = loadPlan<MigratePlan>(lake, id);
    if ('source' in plan)
      return (await unlessRefused(lake, plan.name, () => reread(context, plan, unit))) ?? { tally: {} };
    const files = plan.groups[unit.index]!;
    const rows = (await context.inThread({ files })) as number;
    return { tally: { units: 1, size: bytesIn(files), bytes: bytesIn(files), rows } };
  },

  async work(context, job) {
    if ('source' in job) return rereadInThread(context, job);
    const { lake, checkCancelled } = context;
    const origins = await Origins.of(lake);
    let rows = 0;
    for (const file of job.files.filter((each) => !isRewritten(lake, each))) {
      checkCancelled();
      rows += await lake.sql((sql) => rewrite(lake, sql, file, origins));
    }
    return rows;
  },

  async publish(context, id, upTo) {
    const { lake } = context;
    const plan = loadPlan<MigratePlan>(lake, id);
    if (upTo < plan.total || endOf(lake, plan.name)) return null;
    await ('source' in plan
      ? unlessRefused(lake, plan.name, () => finishRereading(context, plan))
      : swapIn(lake));
    if (!endOf(lake, plan.name)) await end(lake, plan.name);
    return null;
  },

  async finish({ lake }) {
    const notes = (await oldFiles(lake)).map(
      ({ path }) => `${path} is damaged. Run npx start-workflow verify for the commands that rebuild it.`,
    );
    for (const source of SOURCES) {
      const { refresh } = await stageOf(source);
      const [table] = fileSources[source].tables;
      for (const collection of collectionsOf(lake, table!))
        if (!filesOf(lake, table!, collection).some((path) => isDamaged(lake, path)))
          await refresh?.(lake, collection);
      notes.push(...(await notesOn(lake, source)));
    }
    await lake.enter('current');
    await remove(migrationPath(lake));
    return { format: 2, notes: notes.slice(0, NOTES_LISTED) };
  },
};
