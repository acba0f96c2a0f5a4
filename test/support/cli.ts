import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const BIN = join(import.meta.dirname, '../../bin');
const PATIENCE_MS = 90_000;

/** Waits until `check` gives something truthy, and gives that. */
export async function until(what, check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(10)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`Gave up waiting until ${what}`);
}

/** The live processes that name a path in `folder`, as a lake's supervisor and server do. */
export const processesIn = (folder) =>
  execFileSync('ps', ['-Aww', '-o', 'pid=,state=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => /^\s*(\d+) +[^Z ]\S* +(.*)$/.exec(line))
    .filter((match) => match?.[2].includes(folder))
    .map(([, pid, command]) => ({ pid: Number(pid), command }));

export function kill(pid, signal = 'SIGKILL') {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** The value that a successful command printed as JSON. */
export function jsonOf({ status, stdout, stderr }) {
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** Checks that a command ended with `status`, no result and no stack trace, and said each of `messages`. */
export function assertFails(ended, status, ...messages) {
  assert.equal(ended.status, status, ended.stderr);
  assert.equal(ended.stdout, '');
  assert.doesNotMatch(ended.stderr, /^\s+at .+:\d+/m);
  for (const message of messages) assert.match(ended.stderr, message);
}

/**
 * Runs the built commands in a temporary working folder, apart from the user's state and cluster. Call it inside
 * `describe`. When the suite ends, so do the folder and all that was started in it.
 */
export function useCli() {
  const children = [];
  let folder;
  before(() => {
    folder = realpathSync(mkdtempSync(join(tmpdir(), 'threadmill-cli-')));
  });
  after(async () => {
    for (const child of children) child.kill('SIGKILL');
    await until('all processes have ended', () => {
      const left = processesIn(folder);
      for (const { pid } of left) kill(pid);
      return left.length === 0;
    });
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });

  /** Starts a program. `ended` gives its status and output, and `says` waits for a pattern on stderr. */
  function launch(program, args, env = {}, cwd = folder) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
    const child = spawn(program, args.map(String), {
      cwd,
      env: { ...Object.fromEntries(inherited), XDG_STATE_HOME: join(folder, 'state'), ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    children.push(child);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    let hasEnded = false;
    const ended = new Promise((resolve, reject) => {
      child.once('error', reject).once('close', (status, signal) => {
        hasEnded = true;
        resolve({ status, signal, ...output });
      });
    });
    /** Waits for a condition that must come about while the program runs. */
    const reaches = (what, check) =>
      until(what, () => check() || (hasEnded && assert.fail(`It ended before ${what}:\n${output.stderr}`)));
    const says = (pattern) => reaches(`it says ${pattern}`, () => pattern.exec(output.stderr));
    return { child, ended, reaches, says };
  }

  const start = (bin, args, env?) => launch(process.execPath, [join(BIN, `${bin}.js`), ...args], env);
  const threadmill = (...args) => start('threadmill', args).ended;
  return {
    path: (...parts) => join(folder, ...parts),
    launch,
    start,
    threadmill,
    workflow: (...args) => start('start-workflow', args).ended,
    query: async (lake, sql) => jsonOf(await threadmill('query', sql, '--data-path', lake, '--json')),
    assertNoProcess: () => assert.deepEqual(processesIn(folder), []),
  };
}
