import { SEDE_COLUMNS, type SyntheticPost } from './posts.js';

const REFERENCES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\n': '&#xA;',
  '\r': '&#xD;',
  '\t': '&#x9;',
};

const IN_ATTRIBUTE = /[&<>"\n\r\t]/g;

export const escaped = (text: string, special = IN_ATTRIBUTE): string =>
  text.replace(special, (character) => REFERENCES[character]!);

const COLUMNS = SEDE_COLUMNS.map((name) => ({ name, isDate: name.endsWith('Date') }));

/** Writes posts as the official Posts.xml does: a byte order mark, one row a line, CRLF, and no attribute for null. */
export function* postsXml(posts: Iterable<SyntheticPost>): Generator<string> {
  yield '\uFEFF<?xml version="1.0" encoding="utf-8"?>\r\n<posts>\r\n';
  for (const post of posts) {
    let row = '  <row';
    for (const { name, isDate } of COLUMNS) {
      const value = post[name];
      if (value) row += ` ${name}="${isDate ? `${value.replace(' ', 'T')}.000` : escaped(value)}"`;
    }
    yield `${row} />\r\n`;
  }
  yield '</posts>';
}
