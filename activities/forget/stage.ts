import { rmdir } from 'node:fs/promises';
import type { Batch } from '../ingest/batches.js';
import { knownInputs, removeInput } from '../ingest/known.js';
import { isSizing } from '../ingest/sizing.js';
import { UserError } from '../io/errors.js';
import { isDownload, removeDownload } from '../lake/downloads.js';
import { remove } from '../lake/files.js';
import type { Lake } from '../lake/lake.js';
import { loadPlan, savePlan } from '../lake/plans.js';
import { receiptPath } from '../lake/receipts.js';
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

/** Removes what only these inputs needed: their downloads, and the sizes of their archives. */
async function removeCopies(lake: Lake, { source, inputs }: Outline): Promise<void> {
  const known = knownInputs(lake, fileSources[source].tables, true);
  const ids = new Set(inputs.map(({ file }) => file.id));
  const kept = new Set(known.flatMap(({ file }) => (ids.has(file.id) || isSizing(file) ? [] : file.path)));
  const paths = new Set(inputs.flatMap(({ file }) => (kept.has(file.path) ? [] : file.path)));
  for (const path of paths) if (isDownload(lake, path)) await removeDownload(lake, path);
  for (const { table, file } of known)
    if (isSizing(file) && paths.has(file.path)) await removeInput(lake, table, file.id);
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
    await removeAnswers(lake, outline);
    await removeCopies(lake, outline);
    // From here on, `verify` must not take rows that these inputs lack for damage.
    for (const { table, file } of inputs) await remove(receiptPath(lake, table, `${file.id}/loaded`));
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
    await finishRereading(context, plan);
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
