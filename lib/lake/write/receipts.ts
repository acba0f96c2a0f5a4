import { digest, shareThread } from '../../util/basics.js';
import { namesIn, readJson, remove, writeJson } from '../files.js';
import type { Lake } from '../lake.js';
import type { MergedTable } from '../table.js';
import { stagingPath } from './staging.js';

/** Receipts are permanent, and are named like the staged files that they vouch for, less any `~attempt`. */
export const receiptPath = (lake: Lake, table: MergedTable, stem: string): string =>
  lake.path('_receipts', table.name, `${stem.replace(/~.*/, '')}.json`);

export const readReceipt = <Receipt>(lake: Lake, table: MergedTable, stem: string): Receipt | undefined =>
  readJson<Receipt>(receiptPath(lake, table, stem));

export const writeReceipt = (lake: Lake, table: MergedTable, stem: string, receipt: unknown): Promise<void> =>
  writeJson(receiptPath(lake, table, stem), receipt);

export const receiptFolders = (lake: Lake, table: MergedTable): string[] =>
  namesIn(lake.path('_receipts', table.name)).filter((name) => !name.startsWith('.'));

/** The stems of the receipts in one folder. */
export const receiptsIn = (lake: Lake, table: MergedTable, folder: string): string[] =>
  namesIn(lake.path('_receipts', table.name, folder))
    .filter((name) => name.endsWith('.json'))
    .map((name) => `${folder}/${name.slice(0, -'.json'.length)}`);

interface Registered {
  id: string;
  path: string;
  layout?: unknown;
  datedBy?: string;
  isRefused?: true;
}

/** Records what each input is, and drops what an earlier version of the same file left staged. */
export async function registerInputs(lake: Lake, table: MergedTable, inputs: Registered[]): Promise<void> {
  const current = new Set(inputs.map((input) => input.id));
  const paths = new Set(inputs.map((input) => input.path));
  const recordOf = (id: string): Registered | undefined => readReceipt(lake, table, `${id}/input`);
  for (const id of namesIn(stagingPath(lake, table))) {
    if (!current.has(id) && paths.has(recordOf(id)?.path ?? '')) await remove(stagingPath(lake, table, id));
  }
  for (const [i, input] of inputs.entries()) {
    await shareThread(i);
    const known = recordOf(input.id);
    if (
      known?.isRefused ||
      digest(known?.path, known?.layout, known?.datedBy) !== digest(input.path, input.layout, input.datedBy)
    )
      await writeReceipt(lake, table, `${input.id}/input`, input);
  }
}
