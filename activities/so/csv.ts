import type { RecordReader } from '../ingest/source.js';
import { utf8Records } from '../io/bytes.js';
import { CsvSplitter } from '../io/csv.js';
import { BadRecord } from '../io/errors.js';
import type { Row } from '../lake/table.js';
import type { CsvLayout } from './csv-layout.js';
import { columnNamed, postMaker } from './row.js';
import type { PostColumns } from './table.js';

const BROKEN_QUOTE = 'a quoted field is cut, or holds a quote that is not doubled';
const SPACED_QUOTE = 'a space stands before a quoted field: save the file with none after its separators';

const isEmpty = (field: string): boolean => field.trim() === '';
const unspaced = (field: string): string => field.replace(/^ /, '');

export class PostsCsvReader extends CsvSplitter implements RecordReader<PostColumns> {
  constructor(private readonly layout: CsvLayout) {
    super({ delimiter: layout.delimiter, columns: layout.columns.length });
  }

  parse(bytes: Buffer, bounds: number[]): (i: number) => Row<PostColumns> | undefined {
    const { columns, dateOrder, isSpaced } = this.layout;
    const records = this.fieldsOf(bytes, bounds);
    const toPost = postMaker(columns);
    const isUtf8 = utf8Records(bytes, bounds);
    const isHeader = (fields: string[]): boolean =>
      columns.every((column, i) => !column || columnNamed(fields[i] ?? '') === column);
    return (i) => {
      const fields = records[i];
      if (!fields) throw new BadRecord(isSpaced ? SPACED_QUOTE : BROKEN_QUOTE);
      // Spreadsheets leave empty rows, and exports joined end to end repeat the header.
      if (fields.every(isEmpty) || isHeader(fields)) return undefined;
      if (fields.length < columns.length || !fields.slice(columns.length).every(isEmpty)) {
        throw new BadRecord(`the record has ${fields.length} fields and the header has ${columns.length}`);
      }
      if (!isUtf8(i)) {
        throw new BadRecord('the text is not UTF-8: save the file as "CSV UTF-8"');
      }
      return toPost(isSpaced ? fields.map(unspaced) : fields, dateOrder);
    };
  }
}
