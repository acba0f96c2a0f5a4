import { rangeOfWidth, type MergedTable } from '../lake/table.js';

const columns = {
  id: 'integer',
  type: 'text',
  author: 'text',
  created_at_i: 'integer',
  title: 'text',
  url: 'text',
  text: 'text',
  text_html: 'text',
  points: 'integer',
  num_comments: 'integer',
  parent_id: 'integer',
  story_id: 'integer',
  story_title: 'text',
  story_url: 'text',
  _tags: 'words',
  fetched_at: 'time',
} as const;

export type ItemColumns = typeof columns;

export const itemsTable: MergedTable<ItemColumns> = {
  name: 'hn/items',
  columns,
  key: ['id'],
  partitionOf: (id) => rangeOfWidth(id, 100_000),
  preference: [`text_html IS NULL`, `text_html = '[flagged]'`, 'fetched_at DESC'],
  rowGroupRows: 32_768,
};
