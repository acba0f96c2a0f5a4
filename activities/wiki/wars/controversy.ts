import { editorColumns } from './editors.js';
import type { Job } from './options.js';
import { estimateLabel } from './sql.js';

/** Readings of M differ tenfold, so this goes wherever an M does. */
export const READING =
  'M sums every revert within a mutual pair but the topmost; radius 15; the oldest undone author is the one reverted; ' +
  'empty text never matches';

/** Saves the mutual pairs, and makes the temporary table `controversy`, from `reverts` and `editor_edits`. */
export async function measureControversy(job: Job, index: number): Promise<void> {
  const { sql, folder } = job;
  await sql.run(`
    CREATE TEMP TABLE pairs AS
    WITH mutual AS (
      SELECT page_id, least(editor, undone_editor) AS one, greatest(editor, undone_editor) AS other,
        count(*) FILTER (editor < undone_editor) AS reverts_by_one, count(*) AS reverts
      FROM reverts WHERE editor <> undone_editor GROUP BY ALL HAVING reverts_by_one BETWEEN 1 AND reverts - 1)
    SELECT mutual.*, least(a.edits, b.edits) AS weight FROM mutual
    JOIN editor_edits AS a ON a.page_id = mutual.page_id AND a.editor = one
    JOIN editor_edits AS b ON b.page_id = mutual.page_id AND b.editor = other;

    CREATE TEMP TABLE controversy AS
    SELECT page_id, count(*) AS mutual_pairs, mutual_editors, sum(reverts)::BIGINT AS mutual_reverts,
      (mutual_editors * (sum(weight * reverts) - arg_max(weight * reverts, (weight, reverts))))::BIGINT AS m
    FROM pairs JOIN (
      SELECT page_id, count(DISTINCT editor) AS mutual_editors
      FROM (SELECT page_id, unnest([one, other]) AS editor FROM pairs) GROUP BY page_id) USING (page_id)
    GROUP BY page_id, mutual_editors`);
  await folder.saveTable(
    sql,
    'mutual_pairs',
    `SELECT page_id, title, ${editorColumns('one', 'editor_a')}, ${editorColumns('other', 'editor_b')},
       reverts_by_one AS reverts_by_a, reverts - reverts_by_one AS reverts_by_b, weight, ${estimateLabel(job)}
     FROM pairs JOIN pages USING (page_id) ORDER BY page_id, reverts DESC, one, other`,
    index,
  );
}
