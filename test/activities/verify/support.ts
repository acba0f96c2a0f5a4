import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { catalog } from '../../../activities/views.js';
import { addFlags, inputFrom } from '../../../cli/flags/schema.js';
import { setAside } from '../../../lib/lake/aside.js';
import { viewName } from '../../../lib/lake/db/query.js';
import { scan } from '../../../lib/lake/db/sql.js';
import { writeParquet } from '../../../lib/lake/files.js';
import { Lake } from '../../../lib/lake/lake.js';
import { readLedgers } from '../../../lib/lake/write/ledger.js';
import { inputs } from '../../../workflows/inputs/index.js';
import { drive, rows, workflows } from '../../support/drive.js';
import { retrying } from '../../support/hn.js';
import { need } from '../../support/needs.js';

export const run = async (lake, name, input = {}, options = {}) =>
  drive(workflows[name], lake, inputs[name].parse(input), { around: retrying, ...options });

export const verify = (lake, deep = false) => run(lake, 'verify', { deep });

/** Does what the printed commands do, with a real shell's quoting and the real flags, but without Temporal. */
export async function obey(lake, commands) {
  for (const line of commands) {
    const words = execFileSync(need('sh'), ['-c', `printf '%s\\0' ${line}`], { encoding: 'utf8' }).split(
      '\0',
    );
    if (words[0] === 'sh') {
      await obey(lake, readFileSync(words[1], 'utf8').trim().split('\n').slice(1));
      continue;
    }
    assert.deepEqual(words.splice(-3), ['--data-path', lake.root, '']);
    const [, , name, ...args] = words;
    if (name === 'set-aside') {
      await setAside(lake, catalog.tables, args);
      continue;
    }
    const command = new Command().exitOverride();
    addFlags(command, inputs[name]);
    const input = inputFrom(command.parse(args, { from: 'user' }), inputs[name]);
    for (const [stage, options] of name === 'pipeline' ? Object.entries(input.config) : [[name, input]])
      await run(lake, stage, options);
  }
}

/** A checksum of each table, less the times of fetching and the ids that come from them. */
export function contentOf(lake) {
  const columns = `COLUMNS(lambda c: c NOT LIKE '%fetched_at' AND c <> 'input_id')`;
  const sums = catalog.tables.map(
    (table) =>
      `SELECT '${table.name}' AS name, count(*) AS n, bit_xor(hash(*${columns}))::VARCHAR AS sum FROM ${viewName(table)}`,
  );
  return rows(lake, `${sums.join(' UNION ALL ')} ORDER BY name`);
}

/** Makes copies of a lake, all in one folder, so that they can share one DuckDB. */
export function copier(source, folder) {
  const root = join(folder, "a user's lake");
  let copy;
  return () => {
    rmSync(root, { recursive: true, force: true });
    // Unlike cpSync, this keeps hard links and exact times.
    execFileSync(need('cp'), ['-a', source.root, root]);
    return (copy ??= Lake.open(root));
  };
}

export const DAMAGE = {
  missing: [(path) => rmSync(path), /It is missing/],
  cut: [(path) => truncateSync(path, statSync(path).size >> 1), /cut or overwritten/],
  overwritten: [(path) => writeFileSync(path, '{"other": "bytes"}'), /cut or overwritten/],
};

export function flipByte(path, at = 40) {
  const bytes = readFileSync(path);
  bytes[at] ^= 1;
  writeFileSync(path, bytes);
}

/** Writes a partition anew from a query over its rows `t`, with its ledger and a good seal, as a faulty merge would. */
export const rewrite = (lake, path, query) =>
  lake.sql(async (sql) => {
    const footer = (await readLedgers(sql, [path])).get(path);
    await writeParquet(lake, sql, `WITH t AS (FROM ${scan([path])}) ${query}`, path, { footer });
  });

export function editJson(path, change) {
  const value = JSON.parse(readFileSync(path, 'utf8'));
  change(value);
  writeFileSync(path, JSON.stringify(value));
}

export const copyTo = (from, to) => cpSync(from, to, { recursive: true });

export async function assertClean(lake, deep = false) {
  const { problems, notes } = await verify(lake, deep);
  assert.deepEqual([...problems, ...notes], []);
}

/** Checks that verify names `path`, that the problem's own commands mend the lake, and that it then has `content`. */
export async function assertRebuilds(lake, path, pattern, content, deep = false) {
  const { problems } = await verify(lake, deep);
  const problem = problems.find((each) => lake.path(each.path) === path || each.path === path);
  assert.ok(problem, `${path} is not among ${JSON.stringify(problems)}`);
  assert.match(problem.what, pattern);
  await obey(lake, problem.commands);
  assert.deepEqual((await verify(lake, deep)).problems, []);
  assert.deepEqual(await contentOf(lake), content);
}
