import { createWriteStream } from 'node:fs';
import { copyFile, mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { AnalysisResult } from '../activities/analysis/stage.js';
import { errorMessage, UserError } from '../activities/io/errors.js';
import type { Manifest } from '../activities/lake/analyses.js';
import { readJson } from '../activities/lake/files.js';
import type { Lake } from '../activities/lake/lake.js';
import { scan } from '../activities/lake/sql.js';
import { asCsv } from './formats.js';
import { say } from './terminal.js';

/** Copies an analysis out of the lake. The command does this itself, since no workflow may write outside it. */
export async function keepTables(lake: Lake, result: unknown, folder: string, raw?: boolean): Promise<void> {
  const manifest = lake.path((result as AnalysisResult).manifest);
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw new UserError(
      `Cannot create the folder ${resolve(folder)}: ${errorMessage(error)}.\nChoose another --out. The analysis is kept.`,
    );
  });
  for (const name of readJson<Manifest>(manifest)!.tables) {
    await lake.sql(async (sql) => {
      const rows = await sql.stream(`FROM ${scan([join(dirname(manifest), `${name}.parquet`)])}`);
      await pipeline(asCsv(rows, raw), createWriteStream(join(folder, `${name}.csv`)));
    });
  }
  await copyFile(manifest, join(folder, 'manifest.json'));
  say(`Tables and manifest: ${resolve(folder)}`);
}
