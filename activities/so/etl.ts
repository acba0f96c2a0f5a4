import { basename, dirname } from 'node:path';
import type { FileSource, Layout } from '../ingest/source.js';
import { fileStage, type FileStage } from '../ingest/stage.js';
import { scan } from '../lake/sql.js';
import { filesOf } from '../lake/table.js';
import { csvLayoutOf, type CsvLayout } from './csv-layout.js';
import { PostsCsvReader } from './csv.js';
import type { DateOrder } from './dates.js';
import { HAS_OWNER_AND_SCORE, IS_VALID_POST, postsTable, type PostColumns } from './table.js';

export interface SoEtlOptions {
  input: string[];
  site?: string;
  dateOrder?: DateOrder;
}

/** Counted over all posts of the sites that the run loaded. */
export interface PostCounts {
  validPosts: number;
  withoutOwnerOrScore: number;
  deleted: number;
}

const HOST =
  /(?:[a-z\d]+\.)*(?:(?:stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com|mathoverflow\.net)/;

/** With no host to go by, posts stay apart from every named site, so that a dump never swallows a sample. */
function siteOf(path: string): string {
  const host = HOST.exec(basename(dirname(path)).toLowerCase())?.[0];
  return host && host !== 'data.stackexchange.com' ? host : 'unnamed';
}

export const postsSource: FileSource<SoEtlOptions, Layout & CsvLayout, PostColumns, PostCounts> = {
  table: postsTable,
  version: 1,
  unitBytes: 32 << 20,
  inspect: (file, { site, dateOrder }) => ({
    collection: site ?? siteOf(file.path),
    ...csvLayoutOf(file, dateOrder),
  }),
  reader: (layout) => new PostsCsvReader(layout),

  async summarize(lake, sites) {
    const files = sites.flatMap((site) => filesOf(lake, postsTable, site));
    if (files.length === 0) return { validPosts: 0, withoutOwnerOrScore: 0, deleted: 0 };
    const [counts] = await lake.sql((sql) =>
      sql.all<PostCounts>(`
        SELECT count_if(${IS_VALID_POST}) AS validPosts,
          count_if(NOT (${HAS_OWNER_AND_SCORE})) AS withoutOwnerOrScore,
          count(*) - validPosts - withoutOwnerOrScore AS deleted
        FROM ${scan(files)}`),
    );
    return counts!;
  },
};

export const soEtl: FileStage<SoEtlOptions, PostCounts> = fileStage(postsSource);
