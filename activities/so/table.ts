import { rangeOfWidth, type MergedTable } from '../lake/table.js';

const columns = {
  id: 'integer',
  post_type_id: 'integer',
  accepted_answer_id: 'integer',
  parent_id: 'integer',
  creation_date: 'time',
  deletion_date: 'time',
  score: 'integer',
  view_count: 'integer',
  body: 'text',
  owner_user_id: 'integer',
  owner_display_name: 'text',
  last_editor_user_id: 'integer',
  last_editor_display_name: 'text',
  last_edit_date: 'time',
  last_activity_date: 'time',
  title: 'text',
  tags: 'words',
  answer_count: 'integer',
  comment_count: 'integer',
  favorite_count: 'integer',
  closed_date: 'time',
  community_owned_date: 'time',
  content_license: 'text',
} as const;

export type PostColumns = typeof columns;

export const postsTable: MergedTable<PostColumns> = {
  name: 'so/posts',
  collection: 'site',
  columns,
  key: ['id'],
  partitionOf: (id) => rangeOfWidth(id, 500_000),
  preference: ['body IS NULL', 'last_activity_date DESC NULLS LAST', 'view_count DESC NULLS LAST'],
  rowGroupRows: 16_384,
  clash: {
    // Time zones and dropped seconds move a date by less than this.
    when: 'max(creation_date) - min(creation_date) > INTERVAL 2 DAYS',
    message: (site, id) =>
      `Post ${id} of the site "${site}" has two creation dates, so these posts come from different sites.\n` +
      'Nothing was overwritten. Load each site by itself, under its own name: --site NAME.',
  },
};

export const HAS_OWNER_AND_SCORE = 'owner_user_id IS NOT NULL AND score IS NOT NULL';

/** The clean step: the posts that analyses use. */
export const IS_VALID_POST = `${HAS_OWNER_AND_SCORE} AND deletion_date IS NULL`;
