import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fenced } from './fence.js';
import { commit, namesIn, readJson, remove, writeJson } from './files.js';
import type { Lake } from './lake.js';
import { stagingPath } from './staging.js';
import type { MergedTable } from './table.js';

/** Receipts are permanent, and are named like the staged files that they vouch for. */
const receiptPath = (lake: Lake, table: MergedTable, stem: string): string =>
  lake.path('_receipts', table.name, `${stem}.json`);

export const readReceipt = <Receipt>(lake: Lake, table: MergedTable, stem: string): Receipt | undefined =>
  readJson<Receipt>(receiptPath(lake, table, stem));

export const writeReceipt = (lake: Lake, table: MergedTable, stem: string, receipt: unknown): Promise<void> =>
  writeJson(receiptPath(lake, table, stem), receipt);

/** Writes a receipt unless `isTaken` finds that a rival attempt at the same `slot` has. Says whether it did. */
export function claimReceipt(
  lake: Lake,
  table: MergedTable,
  { slot, isTaken }: { slot: string; isTaken(): boolean },
  receipt: { stem: string },
): Promise<boolean> {
  return fenced(lake, `${table.name}/receipt-${slot}`, async (folder) => {
    if (isTaken()) return false;
    const draft = join(folder, 'receipt');
    await writeFile(draft, `${JSON.stringify(receipt)}\n`);
    await commit(draft, receiptPath(lake, table, receipt.stem));
    return true;
  });
}

export const dropReceipt = (lake: Lake, table: MergedTable, stem: string): Promise<void> =>
  remove(receiptPath(lake, table, stem));

/** The stems of the receipts in one folder. */
export const receiptsIn = (lake: Lake, table: MergedTable, folder: string): string[] =>
  namesIn(lake.path('_receipts', table.name, folder))
    .filter((name) => name.endsWith('.json'))
    .map((name) => `${folder}/${name.slice(0, -'.json'.length)}`);

/** Records what each input is, and drops what an earlier version of the same file left staged. */
export async function registerInputs(
  lake: Lake,
  table: MergedTable,
  inputs: { id: string; path: string }[],
): Promise<void> {
  const current = new Set(inputs.map((input) => input.id));
  const paths = new Set(inputs.map((input) => input.path));
  const pathOf = (id: string): string =>
    readReceipt<{ path: string }>(lake, table, `${id}/input`)?.path ?? '';
  for (const id of namesIn(stagingPath(lake, table))) {
    if (!current.has(id) && paths.has(pathOf(id))) await remove(stagingPath(lake, table, id));
  }
  for (const input of inputs) {
    if (pathOf(input.id) !== input.path) await writeReceipt(lake, table, `${input.id}/input`, input);
  }
}
