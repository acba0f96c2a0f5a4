// Removes the working files that ended runs leave behind.
import { readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { stampOf, stateOf, type FileStamp } from '../../formats/file.js';
import { errorCode } from '../../util/errors.js';
import { discard } from '../discard.js';
import { soundJson } from '../files.js';
import type { Lake } from '../lake.js';

const STAGED = '_work/staged';
const STAGED_KEPT_MS = 30 * 86_400_000;

/** The folders that hold staged files, as `<table>/<input>`. */
function stagedFolders(lake: Lake, name = ''): string[] {
  try {
    const entries = readdirSync(lake.path(STAGED, name), { withFileTypes: true });
    const folders = entries.filter((entry) => entry.isDirectory());
    if (folders.length === 0) return name ? [name] : [];
    return folders.flatMap((folder) => stagedFolders(lake, posix.join(name, folder.name)));
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw error;
  }
}

function isAbandoned(lake: Lake, folder: string): boolean {
  const changedMs = stampOf(lake.path(STAGED, folder))?.modifiedMs ?? Infinity;
  if (Date.now() - changedMs > STAGED_KEPT_MS) return true;
  const input = soundJson<FileStamp>(lake.path('_receipts', folder, 'input.json'));
  try {
    // An input that seems gone may lie on a disk that only the workers have, or that is not mounted now.
    return input !== undefined && stateOf(input) === 'changed';
  } catch {
    // An input that this process may not look at can still be there.
    return false;
  }
}

/**
 * Removes the staged files whose input has changed, and those that no run has added to for 30 days. The
 * others let the command of a failed or stopped run go on. It stops as soon as `isIdle` says that a run is open.
 */
export async function removeAbandonedStaging(lake: Lake, isIdle: () => boolean): Promise<void> {
  for (const folder of stagedFolders(lake)) {
    if (!isAbandoned(lake, folder)) continue;
    if (!isIdle()) return;
    await discard(lake, [lake.path(STAGED, folder)]);
  }
}
