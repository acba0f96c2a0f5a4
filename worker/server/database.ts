import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import type { Client } from '@temporalio/client';
import { stampOf } from '../../lib/formats/file.js';
import { readJson, writeJson } from '../../lib/lake/files.js';
import type { Lake } from '../../lib/lake/lake.js';

const RETENTION_SECONDS = 30 * 86_400;

interface Maker {
  /** Tells cheaply that the binary is the same as last time. */
  binary: unknown;
  /** Such as `1.31`. */
  server?: string;
}

/** A killed server's database is whole only with its own journal. */
function move(from: string, to: string): void {
  rmSync(`${to}-journal`, { force: true });
  renameSync(from, to);
  if (existsSync(`${from}-journal`)) renameSync(`${from}-journal`, `${to}-journal`);
}

/** The embedded server's SQLite file. The server creates its schema once and never migrates it. */
export class ServerDatabase {
  readonly path: string;
  private readonly makerPath: string;
  private maker?: Maker;
  private isNew: boolean;
  wasSetAside = false;

  constructor(
    lake: Lake,
    private readonly binary: string,
  ) {
    mkdirSync(lake.path('_temporal'), { recursive: true });
    this.path = lake.path('_temporal', 'temporal.db');
    this.makerPath = lake.path('_temporal', 'server.json');
    this.maker = readJson(this.makerPath);
    this.isNew = !existsSync(this.path) || !this.maker;
    if (!existsSync(this.path)) rmSync(`${this.path}-journal`, { force: true });
    else if (this.maker?.server && !this.isSameBinary() && this.serverVersion() !== this.maker.server)
      this.setAside();
  }

  setAside(): void {
    if (!existsSync(this.path)) return;
    // A second one is only what a failed start left, and must not replace the first.
    if (this.wasSetAside) for (const end of ['', '-journal']) rmSync(this.path + end, { force: true });
    else move(this.path, `${this.path}.old`);
    this.isNew = this.wasSetAside = true;
  }

  /** For when the server does not start on a new database either, so that the old one was not at fault. */
  putBack(): void {
    if (this.wasSetAside) move(`${this.path}.old`, this.path);
    this.wasSetAside = false;
  }

  /** Once the server is up: gives a new database its settings, and notes which server made it. */
  async settle(client: Client): Promise<void> {
    if (!this.isNew && this.isSameBinary()) return;
    const { workflowService } = client;
    await workflowService.updateNamespace({
      namespace: 'default',
      config: { workflowExecutionRetentionTtl: { seconds: RETENTION_SECONDS as never } },
    });
    const { serverVersion } = await workflowService.getSystemInfo({});
    await writeJson(this.makerPath, {
      binary: stampOf(this.binary),
      server: /^\d+\.\d+/.exec(serverVersion)?.[0],
    });
  }

  private isSameBinary(): boolean {
    return JSON.stringify(this.maker?.binary) === JSON.stringify(stampOf(this.binary));
  }

  private serverVersion(): string | undefined {
    return /Server (\d+\.\d+)/.exec(execFileSync(this.binary, ['--version'], { encoding: 'utf8' }))?.[1];
  }
}
