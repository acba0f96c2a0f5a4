import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import getPort from 'get-port';
import type { Lake } from '../../lib/lake/lake.js';
import { UserError } from '../../lib/util/errors.js';
import { isLocked, takeLock, type Lock } from '../../lib/util/lock.js';
import { SEARCH_ATTRIBUTES } from '../client/search-attributes.js';
import { ServerDatabase } from './database.js';
import { runFile } from './run-files.js';

const HOST = '127.0.0.1';
const START_TIMEOUT_MS = 60_000;

const SETTINGS = [
  'frontend.enableServerVersionCheck=false',
  // The default of 20 makes every activity wait 70 ms.
  'history.transferProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxPollRPS=1000',
  // One worker polls, so more partitions would only add forwarding.
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
];

/** A lake's own Temporal server. It is the Temporal CLI's development server, on loopback, with its database in the lake. */
export class EmbeddedServer {
  private child?: ChildProcess;
  private stopped = false;

  constructor(
    private readonly lake: Lake,
    private readonly binary: string,
    /** Called if the server ends by itself once it is up. */
    private readonly onExit: () => void,
  ) {}

  async start(): Promise<{ address: string; ui: string; database: ServerDatabase }> {
    const lock = await this.replaceOrphan();
    const database = new ServerDatabase(this.lake, this.binary);
    let endpoints: { address: string; ui: string };
    try {
      endpoints = await this.launchOn(database, lock);
    } catch (error) {
      database.putBack();
      throw error;
    }
    await database.addSearchAttributes(endpoints.address);
    return { ...endpoints, database };
  }

  private async launchOn(database: ServerDatabase, lock: Lock): Promise<{ address: string; ui: string }> {
    // Another lake's server can take a free port first, so a failure is blamed on the database only the third time.
    for (let attempt = 0; attempt < 3 && !this.stopped; attempt++) {
      if (attempt === 2) database.setAside();
      const port = await getPort({ host: HOST, port: attempt === 0 ? 7233 : undefined });
      const uiPort = await getPort({ host: HOST, port: attempt === 0 ? 8233 : undefined });
      if (
        await this.launch(lock, [
          '--db-filename',
          database.path,
          '--port',
          `${port}`,
          '--ui-port',
          `${uiPort}`,
        ])
      ) {
        return { address: `${HOST}:${port}`, ui: `http://${HOST}:${uiPort}` };
      }
    }
    const log = runFile(this.lake, 'server.log');
    const said = readFileSync(log, 'utf8').trim().split('\n').at(-1);
    throw new UserError(`The Temporal server ${this.binary} did not start: ${said}\nIts log is ${log}.`);
  }

  /** Kills the server. SQLite's journal makes that as safe as an orderly shutdown, which would take a second. */
  async stop(): Promise<void> {
    this.stopped = true;
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit');
  }

  /**
   * Kills a server that outlived its supervisor, and takes its lock. A server inherits that lock, so while it is held
   * the recorded pid is still the server's and not another process's.
   */
  private async replaceOrphan(): Promise<Lock> {
    const [lockPath, pidPath] = [runFile(this.lake, 'server.lock'), runFile(this.lake, 'server.pid')];
    if ((await isLocked(lockPath)) && existsSync(pidPath)) {
      try {
        process.kill(Number(readFileSync(pidPath, 'utf8')) || NaN, 'SIGKILL');
      } catch {
        // The server has just ended, or belongs to another user. Taking the lock below tells which.
      }
    }
    const lock = await takeLock(lockPath, { waitMs: 5000 });
    if (!lock)
      throw new UserError(
        `An earlier Temporal server still holds ${lockPath}.\nEnd it, then run the command again.`,
      );
    rmSync(pidPath, { force: true });
    return lock;
  }

  /** Resolves to whether the server came up. */
  private async launch(lock: Lock, flags: string[]): Promise<boolean> {
    const log = openSync(runFile(this.lake, 'server.log'), 'w');
    const child = (this.child = spawn(
      this.binary,
      ['server', 'start-dev', '--ip', HOST, ...flags, '--disable-config-env', '--disable-config-file'].concat(
        SETTINGS.flatMap((setting) => ['--dynamic-config-value', setting]),
        SEARCH_ATTRIBUTES.flatMap((name) => ['--search-attribute', `${name}=KeywordList`]),
      ),
      { stdio: ['ignore', 'pipe', log, lock.fd] },
    ));
    writeFileSync(runFile(this.lake, 'server.pid'), String(child.pid));
    closeSync(log);
    await once(child, 'spawn');

    const timer = setTimeout(() => child.kill('SIGKILL'), START_TIMEOUT_MS);
    // Only its own banner shows that this server, and not another lake's, has the port.
    const isUp = await new Promise<boolean>((resolve) => {
      createInterface(child.stdout!).on('line', (line) => /UI:/.test(line) && resolve(true));
      child.once('exit', () => resolve(false));
    });
    clearTimeout(timer);
    if (isUp) child.once('exit', () => this.stopped || this.onExit());
    return isUp;
  }
}
