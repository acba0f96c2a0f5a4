import { unguarded } from '../../../lib/lake/export/csv.js';
import type { Columns, Row } from '../../../lib/lake/table.js';
import { BadRecord, quoted } from '../../../lib/util/errors.js';
import { CSV_FIELDS } from './header.js';
import { siteNamed, type CsvLayout } from './layout.js';
import { asWritten } from './spelling.js';
import { csvInteger, csvTags, csvTime, isNullWord } from './values.js';

/** Says whether a field of the record stands in quotes. That takes another scan, so it is asked only where it matters. */
export type IsQuoted = (field: number) => boolean;

/** Gives what makes a row of a record's fields. */
export function rowMaker(layout: CsvLayout): (texts: string[], isQuoted: IsQuoted) => Row<Columns> {
  const { format, columns, nullWords = [], decimalMark, dateOrder, siteField, isExport } = layout;
  const types = columns.map((column) => CSV_FIELDS[format].fieldNamed(column ?? '')?.type);
  // V8 turns an object that gets this many names one by one into a slow dictionary, but not a copy of a whole one.
  const blank = Object.fromEntries(columns.flatMap((column) => (column ? [[column, undefined]] : [])));

  function valueAt(texts: string[], i: number, isQuoted: IsQuoted): string | number | null {
    const [type, text] = [types[i], texts[i]!];
    if (text === '') return isExport && type === 'text' && isQuoted(i) ? '' : null;
    if (type === 'integer') return csvInteger(text, decimalMark);
    if (type === 'time') return csvTime(text, dateOrder);
    if (isNullWord(text) && nullWords.includes(asWritten(text, isQuoted(i)))) return null;
    if (type === 'words') return csvTags(text) || (isExport && text === '[]' ? '' : null);
    return isExport ? unguarded(text, () => isQuoted(0)) : text;
  }

  return (texts, isQuoted) => {
    const row: Row<Columns> = { ...blank };
    for (let i = 0; i < columns.length; i++) {
      const column = columns[i];
      try {
        if (column) row[column] = valueAt(texts, i, isQuoted);
      } catch (error) {
        throw error instanceof BadRecord ? new BadRecord(`${column}: ${error.message}`) : error;
      }
    }
    // The Community user is -1, and an export holds whatever ids a dump had.
    if (typeof row.id !== 'number' || (row.id < 0 && format === 'csv' && !isExport))
      throw new BadRecord(`the ${format === 'csv' ? 'post' : 'user'} has no id`);
    if (siteField !== undefined) {
      row.site = siteNamed(texts[siteField]!);
      if (!row.site)
        throw new BadRecord(
          `site: ${quoted(texts[siteField]!)} cannot be a site's name, so give one with --site`,
        );
    }
    return row;
  };
}
