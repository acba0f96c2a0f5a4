import type { Table } from '../../../lib/lake/table.js';

// Both are derived: each run replaces the folder of its wiki.

export const articleDaysTable: Table = {
  name: 'wiki/article_days',
  collection: 'wiki',
  columns: {
    page_id: 'integer',
    day: 'day',
    title: 'text',
    edits: 'integer',
    editors: 'integer',
    reverts: 'integer',
  },
};

export const revertsTable: Table = {
  name: 'wiki/reverts',
  collection: 'wiki',
  columns: {
    page_id: 'integer',
    rev_id: 'integer',
    timestamp: 'time',
    reverted_to_id: 'integer',
    reverted_ids: 'integers',
    reverter: 'text',
    reverter_is_anonymous: 'boolean',
    reverted: 'text',
    reverted_is_anonymous: 'boolean',
    is_self_revert: 'boolean',
    reverts_estimated: 'boolean',
    reverter_user_id: 'integer',
    reverted_user_id: 'integer',
  },
};
