import { existsSync } from 'node:fs';
import { namesIn, readJson, remove, writeJson } from './files.js';
import type { Lake } from './lake.js';

/** What an analysis read, how, and what it found. Written last, so it also marks the analysis complete. */
export interface Manifest<Result = unknown> {
  analysis: string;
  version: number;
  options: unknown;
  /** The table files that it read, relative to the lake. */
  inputs: { path: string; size: number; modifiedMs: number }[];
  /** The Parquet files beside the manifest, less the extension. */
  tables: string[];
  result: Result;
}

/** The files of one analysis of one state of the lake. */
export class AnalysisFolder {
  constructor(
    private readonly lake: Lake,
    private readonly id: string,
  ) {}

  get manifestPath(): string {
    return this.lake.path('_analyses', this.id, 'manifest.json');
  }

  tablePath(name: string): string {
    return this.lake.path('_analyses', this.id, `${name}.parquet`);
  }

  /** A unit's output. It appears in one step, so it is its own receipt. */
  partPath(index: number): string {
    return this.lake.path('_work', 'parts', this.id, `${index}.part`);
  }

  isUnitDone(index: number): boolean {
    return existsSync(this.manifestPath) || existsSync(this.partPath(index));
  }

  manifest<Result>(): Manifest<Result> | undefined {
    return readJson(this.manifestPath);
  }

  async complete<Result>(manifest: Omit<Manifest<Result>, 'tables'>): Promise<void> {
    const names = namesIn(this.lake.path('_analyses', this.id)).filter((name) => name.endsWith('.parquet'));
    await writeJson(this.manifestPath, {
      ...manifest,
      tables: names.map((name) => name.replace('.parquet', '')),
    });
    await remove(this.lake.path('_work', 'parts', this.id));
  }
}
