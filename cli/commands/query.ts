import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { catalog } from '../../activities/views.js';
import { query } from '../../lib/lake/db/query.js';
import { Lake } from '../../lib/lake/lake.js';
import { withLake, withRaw, type LakeFlags } from '../flags/options.js';
import { asCsv, asJson, asTable } from '../render/formats.js';
import { printable } from '../render/terminal.js';

const FORMATS = { table: asTable, json: asJson, csv: asCsv };

interface QueryFlags extends LakeFlags {
  format: keyof typeof FORMATS;
  json?: boolean;
  raw?: boolean;
}

/** A file or pipe gets the text as it is, but a terminal would obey its control characters. */
async function* shown(texts: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const text of texts) yield process.stdout.isTTY ? printable(text) : text;
}

export function addQuery(command: Command): void {
  withRaw(withLake(command))
    .description('Run DuckDB SQL on the lake. The table hn/items is the view hn_items, and so on')
    .argument('<sql>')
    .addOption(
      new Option('--format <format>', 'how to print the rows').choices(Object.keys(FORMATS)).default('table'),
    )
    .option('--json', 'the same as --format json')
    .action((sql: string, { dataPath, format, json, raw }: QueryFlags) => {
      if (sql.trim() === '') command.error('error: the SQL is empty');
      return query(Lake.open(dataPath), catalog, sql, (rows) =>
        pipeline(FORMATS[json ? 'json' : format](rows, raw), shown, process.stdout, { end: false }),
      );
    });
}
