// SQL for the names of registered editors. An account keeps its user id when it is renamed, and its name can pass to another.
import { RECENCY } from './table.js';

/** Imported editors all have the id 0, and can be told apart only by name. */
export const IS_ACCOUNT = 'user_id > 0';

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

/**
 * A query for the accounts that a revision's `user_name` does not identify: `user_id` and `alias`. The alias is the
 * latest name. Where another editor has that name too, `#` and the id follow, as MediaWiki allows no `#` in a name.
 */
export const aliasesOf = (rows: string): string => `
  WITH renamed AS MATERIALIZED (SELECT DISTINCT user_id, latest_name FROM (${renamedAccounts(rows)})),
  editors AS MATERIALIZED (
    SELECT DISTINCT if(${IS_ACCOUNT}, user_id, 0) AS user_id, coalesce(latest_name, user_name) AS name
    FROM ${rows} LEFT JOIN renamed USING (user_id) WHERE user_name IS NOT NULL),
  shared AS MATERIALIZED (
    FROM editors SEMI JOIN (SELECT name FROM editors GROUP BY name HAVING count(*) > 1) USING (name) WHERE ${IS_ACCOUNT})
  SELECT user_id, name || '#' || user_id AS alias FROM shared
  UNION ALL FROM renamed ANTI JOIN shared USING (user_id) ORDER BY user_id`;

/** SQL for `rows` with those aliases as their `user_name`. */
export const underAliases = (rows: string, aliases: string): string => `(
  SELECT revisions.* REPLACE (if(user_name IS NULL, NULL, coalesce(alias, user_name)) AS user_name)
  FROM ${rows} AS revisions LEFT JOIN ${aliases} USING (user_id))`;
