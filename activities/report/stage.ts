import { digest } from '../io/digest.js';
import { InputChanged } from '../io/errors.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { pageOf, reusedOf, type Counts, type Stage, type Unit } from '../stage.js';
import { countriesFolder } from './countries.js';
import { writeReport, type Written } from './page.js';
import { countriesScope, dropOtherPieces, isMade, isWiki, makePiece } from './pieces.js';
import { survey, type Piece, type ReportOptions, type Steps } from './plan.js';
import { countriesTable } from './table.js';
import { plural } from './words.js';

const STEP_NAMES = ['counting (step 1 of 2)', 'drawing (step 2 of 2)'];
const DONE = { units: 1, size: 1 };

export interface ReportResult extends Written {
  units: Counts['units'];
}

export interface ReportPlan {
  options: ReportOptions;
  steps: Steps;
  step: 0 | 1;
}

type Job = { survey: ReportOptions } | { make: Piece } | { write: ReportPlan };

export const report: Stage<ReportOptions, ReportResult, Unit, null, Job> = {
  preview(lake, options) {
    const pieces = survey(lake, options).flat();
    const units = { total: pieces.length, done: pieces.filter((piece) => isMade(lake, piece)).length };
    const sections = pieces.filter(({ kind }) => kind === 'section').length;
    return Promise.resolve({
      units,
      work: [`Writes report.html, of at most 5 MB. The lake now has rows for ${plural(sections, 'section')}`],
    });
  },

  async plan({ lake, inThread }, options) {
    const steps = (await inThread({ survey: options })) as Steps;
    const step = steps[0].every((piece) => isMade(lake, piece)) ? 1 : 0;
    const id = await savePlan(lake, { options, steps, step } satisfies ReportPlan);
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
    const { steps, step } = loadPlan<ReportPlan>(lake, id);
    const piece = steps[step][index]!;
    if (isMade(lake, piece)) return { tally: { ...DONE, reused: 1 } };
    await inThread({ make: piece });
    return { tally: DONE };
  },

  async finish({ lake, inThread }, id, tally) {
    const plan = loadPlan<ReportPlan>(lake, id);
    const written = (await inThread({ write: plan })) as Written;
    return { ...written, units: reusedOf(plan.steps.flat().length, tally) };
  },

  async work(context, job) {
    const { lake } = context;
    if ('survey' in job) return survey(lake, job.survey);
    if ('make' in job) return makePiece(context, job.make);
    const { options, steps } = job.write;
    const pieces = steps.flat();
    if (digest(survey(lake, options)) !== digest(steps) || !pieces.every((piece) => isMade(lake, piece)))
      throw new InputChanged(lake.root);
    for (const piece of pieces.filter(isWiki))
      await countriesFolder(lake, countriesScope(piece)).install(
        'countries',
        countriesTable,
        piece.subject.name,
      );
    const written = await writeReport(lake, pieces);
    await dropOtherPieces(lake, pieces);
    return written;
  },
};
