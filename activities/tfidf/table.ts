import type { Table } from '../../lib/lake/table.js';

/** Derived: each run replaces the folder of its source and collection. */
export const tfidfTable: Table = {
  name: 'text/tfidf',
  columns: { source: 'text', collection: 'text', key: 'text', term: 'text', score: 'real', rank: 'integer' },
};
