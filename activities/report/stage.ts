import { statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { contentsOf } from '../../lib/lake/answers/contents.js';
import { Snapshot, type SnapshotRef } from '../../lib/lake/answers/snapshots.js';
import { viaDraft } from '../../lib/lake/files.js';
import type { Lake } from '../../lib/lake/lake.js';
import { loadPlan, savePlan } from '../../lib/lake/runs/plans.js';
import { digest } from '../../lib/util/basics.js';
import { InputChanged } from '../../lib/util/errors.js';
import { pageOf, reusedOf, type Counts, type Stage, type Unit } from '../stage.js';
import { countriesFolder } from './countries.js';
import { assemblePage, type Page } from './page.js';
import { countriesScope, dropOtherPieces, isMade, isWiki, makePiece, neededBy } from './pieces.js';
import { REPORT_TABLES, survey, type Piece, type ReportOptions, type Steps } from './plan.js';
import { countriesTable, REPORT_FILE } from './table.js';
import { plural } from './words.js';

const STEP_NAMES = ['counting (step 1 of 2)', 'drawing (step 2 of 2)'];
const DONE = { units: 1, size: 1 };

interface Written extends Omit<Page, 'text'> {
  path: string;
  bytes: number;
  /** False where the lake changed during the run. The report shows it as it was at the start. */
  isCurrent: boolean;
}

export interface ReportResult extends Written {
  units: Counts['units'];
}

export interface ReportPlan {
  options: ReportOptions;
  snapshot: SnapshotRef;
  steps: Steps;
  step: 0 | 1;
}

type Job =
  { begin: ReportOptions; runId: string } | { make: Piece; snapshot: SnapshotRef } | { write: ReportPlan };

const surveyPresent = async (lake: Lake, options: ReportOptions): Promise<Steps> =>
  survey(lake, await contentsOf(lake, REPORT_TABLES), options);

/** Takes the snapshot that both steps read, and finds their pieces. */
async function begin(lake: Lake, runId: string, options: ReportOptions): Promise<ReportPlan> {
  const { snapshot, files } = await Snapshot.take(lake, runId, REPORT_TABLES);
  const steps = survey(snapshot.view, files, options);
  await snapshot.hold(neededBy(lake, steps.flat()));
  return { options, snapshot: snapshot.ref, steps, step: 0 };
}

async function write(lake: Lake, { options, snapshot: ref, steps }: ReportPlan): Promise<Written> {
  const pieces = steps.flat();
  if (!pieces.every((piece) => isMade(lake, piece))) throw new InputChanged(lake.root);
  const { text, ...page } = await assemblePage(lake, pieces);
  const isCurrent = digest(await surveyPresent(lake, options)) === digest(steps);
  const path = lake.path(REPORT_FILE);
  const snapshot = new Snapshot(lake, ref);
  await snapshot.replace(REPORT_FILE, isCurrent, async (fence) => {
    for (const piece of pieces.filter(isWiki)) {
      const countries = countriesFolder(lake, countriesScope(piece));
      await countries.install(fence, 'countries', countriesTable, piece.subject.name);
      await countries.pruneOtherStates();
    }
    await viaDraft(fence, path, (draft) => writeFile(draft, text));
    await dropOtherPieces(lake, pieces);
  });
  // The file may be a later run's, or that run may have stopped before it wrote one.
  const bytes = statSync(path, { throwIfNoEntry: false })?.size;
  if (bytes === undefined) throw new InputChanged(lake.root);
  await snapshot.release();
  return { path, bytes, ...page, isCurrent };
}

export const report: Stage<ReportOptions, ReportResult, Unit, null, Job> = {
  async preview(lake, options) {
    const pieces = (await surveyPresent(lake, options)).flat();
    const units = { total: pieces.length, done: pieces.filter((piece) => isMade(lake, piece)).length };
    const sections = pieces.filter(({ kind }) => kind === 'section').length;
    return {
      units,
      work: [`Writes report.html, of at most 5 MB. The lake now has rows for ${plural(sections, 'section')}`],
    };
  },

  async plan({ lake, runId, inThread }, options, prelude) {
    const plan = prelude
      ? loadPlan<ReportPlan>(lake, prelude)
      : ((await inThread({ begin: options, runId })) as ReportPlan);
    const { steps } = plan;
    const step = steps[0].every((piece) => isMade(lake, piece)) ? 1 : 0;
    const id = await savePlan(lake, { ...plan, step } satisfies ReportPlan);
    return { id, size: steps[step].length, step: STEP_NAMES[step], isPrelude: step === 0 };
  },

  list({ lake }, id, from) {
    const { steps, step } = loadPlan<ReportPlan>(lake, id);
    return pageOf(from, steps[step].length, (to) =>
      Promise.resolve(
        steps[step]
          .slice(from, to)
          .map((piece) => (isMade(lake, piece) ? { ...DONE, reused: 1 } : piece.label)),
      ),
    );
  },

  async run({ lake, inThread }, id, { index }) {
    const { snapshot, steps, step } = loadPlan<ReportPlan>(lake, id);
    const piece = steps[step][index]!;
    if (isMade(lake, piece)) return { tally: { ...DONE, reused: 1 } };
    await inThread({ make: piece, snapshot });
    return { tally: DONE };
  },

  async finish({ lake, inThread }, id, tally) {
    const plan = loadPlan<ReportPlan>(lake, id);
    const written = (await inThread({ write: plan })) as Written;
    return { ...written, units: reusedOf(plan.steps.flat().length, tally) };
  },

  work(context, job) {
    const { lake } = context;
    if ('begin' in job) return begin(lake, job.runId, job.begin);
    if ('make' in job) return makePiece(context, new Snapshot(lake, job.snapshot), job.make);
    return write(lake, job.write);
  },
};
