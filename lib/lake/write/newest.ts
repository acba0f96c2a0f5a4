// Which row wins in a dated table: each column takes its value from the best claim that has that column.
import type { Sql } from '../db/duckdb.js';
import { identifier, identifiers, isAmong, literal, textList } from '../db/sql.js';
import { maskOf, PROVENANCE, storedColumns, valueColumns, type MergedTable } from '../table.js';
import { claimsLeft, claimsOn, columnsBefore, columnsWon, isClaimedBy, repeatedKeys } from './claims.js';
import { POOL, type Ledger } from './ledger.js';

export interface Contest {
  /** SQL for the stored and staged rows of one partition, numbered. */
  candidates: string;
  /** It has every input that stays. */
  ledger: Ledger;
  /** The inputs whose claims go. */
  retired: string[];
  /** True where some of the pooled inputs were read again, and the pool stays for the others. */
  isPoolShrinking: boolean;
}

const areClaimsGoing = ({ retired, isPoolShrinking }: Contest): boolean =>
  retired.length > 0 || isPoolShrinking;

/** SQL for one row a key. Only the narrow claims are sorted, never the rows themselves. */
export async function newestRows(sql: Sql, table: MergedTable, contest: Contest): Promise<string> {
  await gatherClaims(sql, table, contest);
  await rankClaims(sql, table, contest);
  await decideRows(sql, table);
  const [{ mixed }] = (await sql.all('SELECT count_if(is_mixed) AS mixed FROM verdicts')) as [
    { mixed: number },
  ];
  const whole = wholeRows(table, contest);
  return mixed > 0 ? `(${whole} UNION ALL ${mixedRows(table, contest.candidates)})` : `(${whole})`;
}

/** The inputs that have lost values in the last contest on this connection, since no better claim gave them again. */
export async function inputsWithLosses(sql: Sql): Promise<string[]> {
  const losers = await sql.all<{ input: string }>('SELECT DISTINCT input FROM ranked WHERE missing <> 0');
  return losers.map(({ input }) => input);
}

/** SQL for the stored rows that a staged row has every value of, which shows that its input gave them. */
function explainedRows(table: MergedTable, candidates: string): string {
  const columns = valueColumns(table).map(identifier);
  const side = (which: string): string => `(
    SELECT ${identifiers(table.key)}, _row, ${columns.map((name) => `if(${name} IS NULL, NULL, hash(${name})) AS ${name}`).join(', ')}
    FROM ${candidates} WHERE ${which})`;
  return `
    SELECT stored._row FROM ${side('_row < 0')} AS stored JOIN ${side('_row >= 0')} AS staged USING (${identifiers(table.key)})
    WHERE ${columns.map((name) => `(stored.${name} IS NULL OR stored.${name} = staged.${name})`).join(' AND ')}`;
}

/** Makes the temporary tables `contested`, of the rows that need a decision, and `claims`, of the claims that stay. */
async function gatherClaims(sql: Sql, table: MergedTable, contest: Contest): Promise<void> {
  const { candidates, retired, isPoolShrinking } = contest;
  const key = identifiers(table.key);
  const keys = `${repeatedKeys(table, candidates)} UNION ALL SELECT ${key} FROM ${candidates} WHERE ${isClaimedBy(retired)}`;
  const narrow = identifiers([
    ...table.key,
    'as_of',
    ...Object.values(table.evidence!),
    ...Object.keys(PROVENANCE),
  ]);
  const going = [
    ...(retired.length > 0 ? [isAmong('input', retired)] : []),
    ...(isPoolShrinking
      ? [`input = ${literal(POOL)} AND _row IN (${explainedRows(table, candidates)})`]
      : []),
  ];
  const all = claimsOn(table, 'contested');
  const left =
    going.length > 0 ? claimsLeft(all, `(${going.join(' OR ')})`) : `(SELECT *, 0 AS lost FROM ${all})`;
  await sql.run(`
    CREATE OR REPLACE TEMP TABLE contested AS SELECT ${narrow}, _row FROM ${candidates} SEMI JOIN (${keys}) USING (${key});

    CREATE OR REPLACE TEMP TABLE claims AS
    SELECT ${key}, _row, input, as_of, activity, views, columns, lost FROM ${left}`);
}

/** Makes the temporary table `ranked`: each claim with its rank among those on its key, and the columns that it wins. */
async function rankClaims(sql: Sql, table: MergedTable, contest: Contest): Promise<void> {
  const { ledger } = contest;
  const key = identifiers(table.key);
  const evidence = Object.keys(table.evidence!);
  // A row was at least as active as in any earlier input, so an export without that column is still seen to be newer.
  const earlier = `PARTITION BY ${key} ORDER BY as_of NULLS FIRST RANGE UNBOUNDED PRECEDING EXCLUDE GROUP`;
  const known = evidence.map((name) => `coalesce(${name}, max(${name}) OVER (${earlier})) AS known_${name}`);
  const precedence = (input: string): string => `${ledger[input]!.precedence ?? ''} ${input}`;
  const inputs = Object.keys(ledger).sort((a, b) => (precedence(a) < precedence(b) ? -1 : 1));
  const order = [
    ...evidence.map((name) => `known_${name} DESC NULLS LAST`),
    'as_of DESC NULLS LAST',
    ...evidence.map((name) => `${name} IS NULL`),
    `list_position(${textList(inputs)}, input) DESC NULLS LAST`,
    // Within one input, the later record wins.
    '_row DESC',
  ];
  const window = `PARTITION BY ${key} ORDER BY ${order.join(', ')}`;
  // A stored claim cannot give the values that went with a retired one. That matters unless a better staged claim does.
  const missing = areClaimsGoing(contest)
    ? `columns & lost & ~${columnsBefore(window, 'if(_row >= 0, columns, 0)')}`
    : '0';
  await sql.run(`
    CREATE OR REPLACE TEMP TABLE ranked AS
    SELECT *, row_number() OVER (${window}) AS rank, ${columnsWon(window)} AS won FROM (
      SELECT * REPLACE (columns & ~missing AS columns)
      FROM (SELECT *, ${missing} AS missing FROM (SELECT ${['*', ...known].join(', ')} FROM claims)))`);
}

/**
 * Makes the temporary table `verdicts`, with a line for each contested key that stays: its best row, its claims, and
 * whether its values come from several rows.
 */
async function decideRows(sql: Sql, table: MergedTable): Promise<void> {
  const key = identifiers(table.key);
  const best = (column: string): string => `arg_min_null(${column}, rank) AS ${column}`;
  await sql.run(`
    CREATE OR REPLACE TEMP TABLE verdicts AS
    WITH by_input AS (
      SELECT ${key}, input, min(rank) AS first_rank, ${['as_of', 'activity', 'views'].map(best).join(', ')},
        bit_or(columns) AS columns, bool_and(lost <> 0) AS is_stripped,
        min(if(won <> 0, _row, NULL)) AS first_donor, max(if(won <> 0, _row, NULL)) AS last_donor, max(_row) AS any_row
      FROM ranked GROUP BY ${key}, input),
    by_key AS (
      SELECT ${key}, list_select(
          list({input: input, as_of: as_of, activity: activity, views: views, columns: columns}),
          list_grade_up(list(first_rank))) AS claims,
        coalesce(max(last_donor), max(any_row)) AS _row, coalesce(min(first_donor) < max(last_donor), false) AS is_mixed,
        bit_or(columns) AS filled
      FROM by_input GROUP BY ${key} HAVING filled <> 0 OR NOT bool_and(is_stripped))
    SELECT ${key}, _row, is_mixed, filled,
      if(claims[1].columns <> 0 OR filled = 0, claims[1], [claim FOR claim IN claims IF claim.columns <> 0][1]) AS winner,
      if(len(claims) > 1, claims, NULL) AS rivals
    FROM by_key`);
}

const has = (table: MergedTable, mask: string, column: string): string =>
  `${mask} & ${maskOf(table, [column])} <> 0`;

const FROM_VERDICT: Record<string, string> = {
  as_of: 'winner.as_of',
  _input: 'winner.input',
  _columns: 'winner.columns',
  _rivals: 'rivals',
};

/** The rows that met no rival, and those that won every column. */
function wholeRows(table: MergedTable, contest: Contest): string {
  const { candidates } = contest;
  // Only a claim that goes can leave a value in a row that no claim stands for.
  const values = areClaimsGoing(contest) ? valueColumns(table) : [];
  const columns = storedColumns(table).map((name) => {
    const own = `own.${identifier(name)}`;
    if (FROM_VERDICT[name]) return `if(filled IS NULL, ${own}, ${FROM_VERDICT[name]}) AS ${name}`;
    return values.includes(name)
      ? `if(NOT (${has(table, 'filled', name)}), NULL, ${own}) AS ${identifier(name)}`
      : own;
  });
  const row = `${identifiers(table.key)}, _row`;
  return `
    SELECT ${columns.join(', ')} FROM ${candidates} AS own
    ANTI JOIN (FROM contested ANTI JOIN (FROM verdicts WHERE NOT is_mixed) USING (_row)) USING (${row})
    LEFT JOIN verdicts USING (${row})`;
}

/** The rows that are put together from several, as where a newer export has only some columns. */
function mixedRows(table: MergedTable, candidates: string): string {
  const key = identifiers(table.key);
  const group = identifiers([table.collection ?? [], table.key].flat());
  const values = valueColumns(table).map(
    (name) => `any_value(if(${has(table, 'won', name)}, ${identifier(name)}, NULL)) AS ${identifier(name)}`,
  );
  const donors = `
    SELECT ${key}, _row, bit_or(won) AS won FROM ranked SEMI JOIN (FROM verdicts WHERE is_mixed) USING (${key})
    WHERE ranked.won <> 0 GROUP BY ALL`;
  return `
    SELECT ${storedColumns(table)
      .map((name) => FROM_VERDICT[name] ?? identifier(name))
      .join(', ')}
    FROM (SELECT ${group}, ${values.join(', ')} FROM ${candidates} JOIN (${donors}) USING (${key}, _row) GROUP BY ${group})
    JOIN verdicts USING (${key})`;
}
