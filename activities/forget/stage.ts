import { rmdir } from 'node:fs/promises';
import type { Lake } from '../../lib/lake/lake.js';
import { loadPlan, savePlan } from '../../lib/lake/runs/plans.js';
import { UserError } from '../../lib/util/errors.js';
import type { Batch } from '../ingest/batches.js';
import {
  finishRereading,
  listRereads,
  reread,
  rereadInThread,
  startRereading,
  type Rereading,
  type RereadJob,
} from '../rereading.js';
import { fileSources } from '../sources.js';
import type { Stage } from '../stage.js';
import { forgetAnswers } from './answers.js';
import { outlineForget, type Outline } from './outline.js';
import { closeRequest, readRequest } from './request.js';

interface ForgetPlan extends Rereading {
  request: string;
  collections: string[];
  inputs: number;
}

async function removeAnswers(
  lake: Lake,
  { source, collections }: Pick<Outline, 'source' | 'collections'>,
): Promise<void> {
  for (const table of fileSources[source].tables)
    for (const each of collections) await forgetAnswers(lake, table, each);
}

/** Takes inputs out of the lake. Their receipts go last, so that the same command finds them again after a kill. */
export const forget: Stage<{ request: string }, { inputs: number }, Batch, null, RereadJob> = {
  async plan({ lake }, { request }) {
    const confirmed = readRequest(lake, request);
    if (!confirmed)
      throw new UserError('Nobody has confirmed this.\nRun npx threadmill forget, which asks first.');
    const outline = await outlineForget(lake, confirmed.target);
    const lost = outline.plan.unreadable.find(({ name }) => !confirmed.lost.includes(name));
    if (lost) {
      throw new UserError(
        `${lost.name} has gone or changed meanwhile, and its rows could not come back.\nPut it back, or run the same command to do without them.`,
      );
    }
    const { source, collections, inputs } = outline;
    // They go first too, so that none is left if the run ends between the receipts and the answers.
    await removeAnswers(lake, outline);
    const rereading = await startRereading(lake, source, outline.plan);
    const plan: ForgetPlan = { ...rereading, request, collections, inputs: inputs.length };
    return { id: await savePlan(lake, plan), size: rereading.size };
  },

  list: (context, id, from) => listRereads(context, loadPlan(context.lake, id), from),
  run: (context, id, unit) => reread(context, loadPlan(context.lake, id), unit),
  work: rereadInThread,

  async finish(context, id) {
    const { lake } = context;
    const plan = loadPlan<ForgetPlan>(lake, id);
    await finishRereading(context, plan).catch((error: Error) => {
      if (error.name === UserError.name)
        error.message += '\nThe inputs are not forgotten yet. Mend that, then forget them again.';
      throw error;
    });
    // An analysis may have run meanwhile.
    await removeAnswers(lake, plan);
    for (const collection of plan.collections) {
      // This fails, as it should, where the collection still has rows.
      for (const table of fileSources[plan.source].tables)
        await rmdir(lake.path(table.name, collection)).catch(() => {});
    }
    await closeRequest(lake, plan.request);
    return { inputs: plan.inputs };
  },
};
