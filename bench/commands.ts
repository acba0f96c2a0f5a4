// Our side of every benchmark: the real commands, which run through Temporal.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { measure, type Command, type Measured } from './measure.js';
import { clear, FOLDER, ROOT } from './setup.js';

export const LAKE = join(FOLDER, 'lake');

/** The name of the site or wiki, for us and for the peers. */
export const COLLECTION = 'bench';

export const command = (bin: 'threadmill' | 'start-workflow', lake: string, ...args: string[]): Command => ({
  words: [process.execPath, join(ROOT, 'bin', `${bin}.js`), ...args, '--data-path', lake],
  env: { XDG_STATE_HOME: join(lake, '_work', 'state'), TEMPORAL_ADDRESS: '' },
});

export const workflowCommand = (lake: string, ...args: string[]): Command =>
  command('start-workflow', lake, ...args, '--json');

export const workflowOn = (lake: string, ...args: string[]): Promise<Measured> =>
  measure(workflowCommand(lake, ...args));

export const workflow = (...args: string[]): Promise<Measured> => workflowOn(LAKE, ...args);

export const threadmill = (...args: string[]): Promise<Measured> =>
  measure(command('threadmill', LAKE, ...args));

/** Fails unless the command's JSON result has these counts. */
export async function expecting(counts: Record<string, number>, run: Promise<Measured>): Promise<Measured> {
  const measured = await run;
  const result = JSON.parse(measured.stdout) as Record<string, number>;
  for (const [name, count] of Object.entries(counts))
    if (result[name] !== count)
      throw new Error(`${name} is ${result[name]}, not ${count}: ${measured.stdout}`);
  return measured;
}

/** Runs a workflow on a new lake. It fails unless the run wrote exactly `rows` rows. */
export function load(rows: number, ...args: string[]): Promise<Measured> {
  clear(LAKE);
  return expecting({ written: rows, rejected: 0 }, workflow(...args));
}

/** Runs an analysis with no stored answer to reuse. */
export function analyse(lake: string, ...args: string[]): Promise<Measured> {
  clear(...['_analyses', 'text', 'wiki/article_days', 'wiki/reverts'].map((folder) => join(lake, folder)));
  return workflowOn(lake, ...args);
}

/** Starts a threadmill command that stays up, and waits for the line that begins with `ready`. */
export async function startUp(
  ready: string,
  ...args: string[]
): Promise<{ child: ChildProcess; ended: Promise<unknown> }> {
  const { words, env } = command('threadmill', LAKE, ...args);
  const child = spawn(words[0]!, words.slice(1), {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const ended = once(child, 'exit');
  await new Promise((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => line.startsWith(ready) && resolve(true));
    child.on('exit', () => reject(new Error(`${words.join(' ')} ended before it was ready`)));
  });
  return { child, ended };
}
