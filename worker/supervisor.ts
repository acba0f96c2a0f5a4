// The detached process that owns a lake's Temporal server and its only worker. Commands hold a socket to it, and it
// ends with the last of them.
import { once } from 'node:events';
import { rmSync, utimes, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { hostname } from 'node:os';
import { errorMessage } from '../activities/io/errors.js';
import { takeLock } from '../activities/io/lock.js';
import { sweepDrafts } from '../activities/lake/files.js';
import { Lake } from '../activities/lake/lake.js';
import { CARD_REFRESH_MS, runFile, type Greeting, type SupervisorCard } from './run-files.js';
import { EmbeddedServer } from './server.js';

const FIRST_COMMAND_MS = 10_000;

const [root, binary] = process.argv.slice(2) as [string, string];
process.title = `threadmill supervisor ${root}`;
const lake = Lake.open(root);
const cardPath = runFile(lake, 'supervisor.json');
const commands = new Set<Socket>();
const listener = createServer({ allowHalfOpen: true }).listen(0, '127.0.0.1');
await once(listener, 'listening');

// Commands that start together each start a supervisor, and one wins.
if (!(await takeLock(runFile(lake, 'supervisor.lock'), { waitMs: 100 }))) process.exit(0);
const card: SupervisorCard = {
  host: hostname(),
  pid: process.pid,
  port: (listener.address() as AddressInfo).port,
};
writeFileSync(cardPath, JSON.stringify(card));
setInterval(() => utimes(cardPath, new Date(), new Date(), () => {}), CARD_REFRESH_MS);

const server = new EmbeddedServer(lake, binary, () => void stop(new Error('The Temporal server ended')));
let stopping = false;

async function stop(error?: unknown): Promise<void> {
  if (error) console.error(error);
  if (stopping) return;
  stopping = true;
  listener.close();
  rmSync(cardPath, { force: true });
  await server.stop();
  // process.exit would wait for DuckDB's and Temporal's native threads, and no step needs an orderly end.
  process.kill(process.pid, 'SIGKILL');
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void stop());
process.on('uncaughtException', (error) => void stop(error));
setTimeout(() => commands.size === 0 && void stop(), FIRST_COMMAND_MS);

const started = server.start();
const greeting: Promise<Greeting> = started.then(
  (endpoints) => ({ root: lake.root, ...endpoints }),
  (error: unknown) => ({ error: errorMessage(error) }),
);

listener.on('connection', (socket) => {
  commands.add(socket);
  // The last command sees its socket close only when this process is gone, and so leaves nothing running.
  const leave = (): void => {
    commands.delete(socket);
    if (commands.size === 0) void stop();
    else socket.destroy();
  };
  socket.on('end', leave).on('error', leave).resume();
  void greeting.then((line) => socket.writable && socket.write(`${JSON.stringify(line)}\n`));
});

await sweepDrafts(lake);
const { runWorker } = await import('./worker.js');
// Where the server fails to start, the greeting says why and the command's leaving ends this process.
const cluster = started.then(
  ({ address }) => ({ address, namespace: 'default' }),
  () => new Promise<never>(() => {}),
);
runWorker(lake, cluster, { makesHnRequests: true }).catch(stop);
