import { writeParquet } from '../../lib/lake/files.js';

/** Writes a site's file of so/missing_posts, as a load does. */
export const markMissing = (lake, site, ids) =>
  lake.sql((sql) =>
    writeParquet(
      lake,
      sql,
      `SELECT '${site}' AS site, unnest([${ids}])::BIGINT AS id, TIMESTAMP '2024-04-01' AS missing_since`,
      lake.path('so/missing_posts', site, 'all.parquet'),
    ),
  );
