// SQL for the names of registered editors. An account keeps its user id when it is renamed, and its name can pass to another.

/** Imported editors all have the id 0, and can be told apart only by name. */
export const IS_ACCOUNT = 'user_id > 0';

/** Of an account's revisions, the one that is greatest in this order has its latest name. */
const RECENCY = '("timestamp", rev_id)';

/**
 * A query for each name of each account that has several: `user_id`, `name` and `latest_name`. These accounts are few,
 * and the pass that finds them keeps only two numbers an account, which DuckDB can spill to disk.
 */
export const renamedAccounts = (rows: string): string => `
  WITH named AS NOT MATERIALIZED (FROM ${rows} WHERE ${IS_ACCOUNT} AND user_name IS NOT NULL),
  renamed AS (SELECT user_id FROM named GROUP BY user_id HAVING min(hash(user_name)) <> max(hash(user_name)))
  SELECT user_id, name, first(name) OVER (PARTITION BY user_id ORDER BY recency DESC, name) AS latest_name
  FROM (
    SELECT user_id, user_name AS name, max(${RECENCY}) AS recency
    FROM named SEMI JOIN renamed USING (user_id) GROUP BY user_id, user_name)
  ORDER BY user_id, recency, name`;
