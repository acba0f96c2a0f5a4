import { postsTable, usersTable } from './so/table.js';
import { revisionsTable } from './wiki/table.js';

/** Each workflow that loads files, with the tables that it fills. Queries, `status`, `verify` and the report go by this. */
export const fileSources = {
  soEtl: { tables: [postsTable, usersTable], load: async () => (await import('./so/etl.js')).soEtl },
  wikiParse: { tables: [revisionsTable], load: async () => (await import('./wiki/parse.js')).wikiParse },
};

export type FileSourceName = keyof typeof fileSources;

export const fileTables = (Object.keys(fileSources) as FileSourceName[]).flatMap((workflow) =>
  fileSources[workflow].tables.map((table) => ({ table, workflow })),
);
