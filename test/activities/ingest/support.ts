import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { planFiles, startLoad } from '../../../activities/ingest/activities.js';
import type { FilePlan } from '../../../activities/ingest/plan.js';
import { loadPlan } from '../../../lib/lake/runs/plans.js';
import { writeReceipt } from '../../../lib/lake/write/receipts.js';
import { compress } from '../../lib/formats/bzip2/support.js';
import { workflows } from '../../support/drive.js';

export function write(folder, name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** A user id that differs from name to name. */
export const userIdOf = (name) => 1 + parseInt(hash('md5', name).slice(0, 8), 16);

export const accounts = ({ read, written, duplicates, rejected }) => [read, written, duplicates, rejected];

/** Rejects with a message for the user that holds all of `parts`. */
export const userError =
  (...parts) =>
  (error) => {
    const holds = (part) => (part.test ? part.test(error.message) : error.message.includes(part));
    if (error.name !== 'UserError' || !parts.every(holds)) throw error;
    return true;
  };

/** The workflow that loads `source`, for `drive`. `change` edits its plan of files. */
export const loading = (source, change?) => ({
  workflow: workflows[source.name],
  source,
  activities: change && {
    async planFiles(context, ...args) {
      const planned = await planFiles(context, ...args);
      const plan = structuredClone(loadPlan<FilePlan>(context.lake, planned.id));
      await change(plan, context.lake);
      return { ...planned, more: undefined, ...(await startLoad(context, plan)) };
    },
  },
});

/** The same with each file cut into about `count` units, which are published as early as they may be. */
export const inUnits = (source, count) =>
  loading(source, async (plan, lake) => {
    plan.publishAfterBytes = 0;
    for (const file of plan.files) {
      file.unitBytes = Math.ceil(file.size / count);
      await writeReceipt(lake, source.formats[file.layout.format].table, `${file.id}/input`, file);
    }
  });

/** bzip2 streams end to end, so that a small text has several blocks. */
export function inStreams(text, count) {
  const bytes = Buffer.from(text);
  const size = Math.ceil(bytes.length / count);
  const starts = Array.from({ length: count }, (_, i) => i * size);
  return Buffer.concat(starts.map((start) => compress(bytes.subarray(start, start + size))));
}

export const csvField = (value) => `"${String(value).replaceAll('"', '""')}"`;

export const csv = (header, ...records) =>
  [header, ...records.map((fields) => fields.map(csvField).join(','))].join('\r\n');

/** A synthetic SNAP record. `lines` replaces the values of some tags. */
export function snap(page, revision, lines = {}) {
  const values = {
    REVISION: `${page} ${revision} Page_${page} 2005-01-02T03:04:05Z Editor_1 7`,
    ...Object.fromEntries(
      'CATEGORY IMAGE MAIN TALK USER USER_TALK OTHER EXTERNAL TEMPLATE COMMENT'
        .split(' ')
        .map((tag) => [tag, '']),
    ),
    MINOR: 0,
    TEXTDATA: 12,
    ...lines,
  };
  return `${Object.entries(values)
    .map(([tag, value]) => `${tag} ${value}`.trim())
    .join('\n')}\n\n`;
}

const lineEnd = fc.constantFrom('\n', '\r\n', '\r', '\n\n');
const textOf = (...pieces) =>
  fc
    .tuple(fc.array(fc.constantFrom(...pieces), { maxLength: 8 }), fc.constantFrom(1, 1, 1, 1, 60))
    .map(([parts, times]) => parts.join('').repeat(times));

/** Damage never neighbours damage or makes up most of a file, so that what a reader must find is beyond doubt. */
function documentOf(header, item, render) {
  const items = fc.array(fc.tuple(item, fc.nat(9)), { minLength: 1, maxLength: 30, size: 'max' });
  return items.map((all) => {
    const document = { text: header, rows: [], rejects: [] };
    for (const [i, [value, damage]] of all.entries()) {
      const { row, whole, damaged } = render(value, i + 1);
      const record = i % 2 === 1 && damaged[damage];
      if (record) document.rejects.push({ position: Buffer.byteLength(document.text), record });
      else document.rows.push(row);
      document.text += record || whole;
    }
    return document;
  });
}

/** Each format's `documents` are texts, with the rows and rejects that they were built from. */
export const CSV_DOCUMENTS = documentOf(
  'Id,Body,Score\r\n',
  fc.tuple(
    textOf('é', 'a b', '"', ',', '\n', '\r\n', '\r', '\n9,fake,9\n', '\n"9","fake","9"\r\n', '","'),
    lineEnd,
    fc.boolean(),
  ),
  ([text, end, quoted], i) => {
    const [id, body] = [i * 60_000, `${text}.`];
    return {
      row: { id, text: body },
      whole: (quoted ? [id, body, i].map(csvField) : [id, csvField(body), i]).join(',') + end,
      damaged: [
        `${id},short${end}`,
        `${id},${csvField(body)},many${end}`,
        `${id},${csvField(body)},1,long${end}`,
        `"${id}","a "stray" quote\nand a second line","1"${end}`,
      ],
    };
  },
);

export const SNAP_DOCUMENTS = documentOf(
  '',
  fc.tuple(textOf('é', 'à', 'word', ' REVISION 9 9 X', ' TEXTDATA 1', '"'), fc.constantFrom('\n', '\r\n')),
  ([text, end], id) => {
    const whole = snap(id * 100, id, { COMMENT: `.${text}`, MAIN: 'A B' }).replaceAll('\n', end);
    return {
      row: { id, text: `.${text}` },
      whole,
      damaged: [
        whole.slice(0, whole.indexOf('MINOR')),
        whole.slice(whole.indexOf('IMAGE')),
        whole.replace('MINOR 0', 'MINOR yes'),
        `not a record${end}`,
      ],
    };
  },
);
