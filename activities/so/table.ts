import { rangeOfWidth, type MergedTable, type Table } from '../../lib/lake/table.js';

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
  as_of: 'time',
} as const;

export type PostColumns = typeof columns;

/** Time zones and dropped seconds move a date by less than this. */
const DATES_DIFFER = 'max(creation_date) - min(creation_date) > INTERVAL 2 DAYS';

const twoSites = (subject: string): string =>
  `${subject} has two creation dates, so these rows come from different sites.\n` +
  'Nothing was overwritten. Load each site by itself, under its own name: --site NAME.';

export const postsTable: MergedTable<PostColumns> = {
  name: 'so/posts',
  collection: 'site',
  columns,
  key: ['id'],
  partitionOf: (id) => rangeOfWidth(id, 500_000),
  evidence: { activity: 'last_activity_date', views: 'view_count' },
  rowGroupRows: 16_384,
  clash: {
    id: 'id',
    when: DATES_DIFFER,
    message: (site, id) => twoSites(`Post ${id} of the site "${site}"`),
  },
};

/** The posts that a newer whole dump lacks. A site has one file, `all.parquet`, or none where no post is missing. */
export const missingPostsTable: Table = {
  name: 'so/missing_posts',
  collection: 'site',
  columns: { id: 'integer', missing_since: 'time' },
};

export const HAS_OWNER_AND_SCORE = 'owner_user_id IS NOT NULL AND score IS NOT NULL';

/** The clean step: the posts that analyses use. */
export const IS_VALID_POST = `${HAS_OWNER_AND_SCORE} AND deletion_date IS NULL`;

export const usersTable: MergedTable = {
  name: 'so/users',
  collection: 'site',
  columns: {
    id: 'integer',
    reputation: 'integer',
    creation_date: 'time',
    display_name: 'text',
    last_access_date: 'time',
    website_url: 'text',
    location: 'text',
    about_me: 'text',
    views: 'integer',
    up_votes: 'integer',
    down_votes: 'integer',
    profile_image_url: 'text',
    email_hash: 'text',
    age: 'integer',
    account_id: 'integer',
    as_of: 'time',
  },
  key: ['id'],
  partitionOf: (id) => rangeOfWidth(id, 1_000_000),
  evidence: { activity: 'last_access_date', views: 'views' },
  rowGroupRows: 65_536,
  // Merged accounts change their dates. The Community user is as old as its site.
  clash: {
    id: 'id',
    when: `id = -1 AND ${DATES_DIFFER}`,
    message: (site) => twoSites(`The Community user of the site "${site}"`),
  },
};
