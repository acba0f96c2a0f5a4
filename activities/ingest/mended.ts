import { stateOf } from '../../lib/formats/file.js';
import { scan } from '../../lib/lake/db/sql.js';
import type { Lake } from '../../lib/lake/lake.js';
import { filesOf, type MergedTable } from '../../lib/lake/table.js';
import { isClaimedBy } from '../../lib/lake/write/claims.js';
import { markMended, rejectsOf } from '../../lib/lake/write/rejects.js';
import { shownName, type PlannedFile } from './input.js';
import { knownInputs } from './known.js';

/**
 * Removes the rejects of the earlier versions of files that were just loaded, which list their own where they still
 * have any. Another export that was saved under the same name is no such version, and lacks most of the earlier rows.
 */
export async function dropMendedRejects(lake: Lake, table: MergedTable, files: PlannedFile[]): Promise<void> {
  const byName = new Map(files.map((file) => [shownName(file), file]));
  for (const { file: old } of knownInputs(lake, [table])) {
    const file = byName.get(shownName(old));
    // A file may change or go just after it was read, and is still no earlier version of itself.
    if (!file || file.id === old.id) continue;
    const isEarlier = file.layout.collection === old.layout.collection && stateOf(old) !== 'unchanged';
    if (!isEarlier || rejectsOf(lake, table, old.id).length === 0) continue;
    const stored = filesOf(lake, table, old.layout.collection);
    if (stored.length === 0) continue;
    const [shared] = await lake.sql((sql) =>
      sql.all<{ lead: number }>(
        `SELECT coalesce(sum(if(${isClaimedBy([file.id])}, 1, -1)), 0) AS lead FROM ${scan(stored)} WHERE ${isClaimedBy([old.id])}`,
      ),
    );
    if (shared!.lead >= 0) await markMended(lake, table, old.id, file.id);
  }
}
