import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { parseHTML } from 'linkedom';
import { sedeCsv, syntheticPosts } from '../../../data/synthetic/posts.js';
import { stageInputs } from '../../../workflows/inputs/index.js';
import { drive, workflows } from '../../support/drive.js';
import { userIdOf } from '../ingest/support.js';

/** Runs a workflow's stage with its defaults. */
export const run = async (lake, name, input = {}, options = {}) =>
  drive(workflows[name], lake, stageInputs[name].parse(input), options);

export function fileIn(folder, name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** Synthetic posts as CSV. `change` gives other fields by place. */
export const postsWith = (posts, change = () => ({})) =>
  [...sedeCsv([...syntheticPosts({ seed: 1, posts })].map((post, i) => ({ ...post, ...change(i) })))].join(
    '',
  );

const NO_LINKS = 'CATEGORY\nIMAGE\nMAIN\nTALK\nUSER\nUSER_TALK\nOTHER\nEXTERNAL\nTEMPLATE\n';

/** SNAP records of one day on which `editors` take turns to restore their own text. */
export const war = (pageId, title, editors, comments = ['rv'], edits = 24) =>
  Array.from({ length: edits }, (_, i) => {
    const editor = editors[i % editors.length].replaceAll(' ', '_');
    const time = `${new Date(Date.UTC(2006, 0, 20, 0, i)).toISOString().slice(0, 19)}Z`;
    const user = `${editor} ${editor.startsWith('ip:') ? editor : userIdOf(editor)}`;
    return (
      `REVISION ${pageId} ${pageId * 1000 + i} ${title.replaceAll(' ', '_')} ${time} ${user}\n${NO_LINKS}` +
      `COMMENT ${comments[i % comments.length]}\nMINOR 0\nTEXTDATA ${10 + (i % 2)}\n\n`
    );
  }).join('');

/** Writes the report, and gives its result, its text and ways into it. */
export async function reportOf(lake, input = {}, options = {}) {
  const result = await run(lake, 'report', input, options);
  const text = readFileSync(result.path, 'utf8');
  const { document } = parseHTML(text);
  const csv = (section, name) => {
    const button = document.getElementById(section).querySelector(`figure[data-name="${name}"] [data-csv]`);
    return button && parse(button.getAttribute('data-csv'), { columns: true, cast: true });
  };
  return { ...result, text, document, csv };
}
