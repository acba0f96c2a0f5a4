import { Command, CommanderError } from 'commander';
import { errorCode, errorMessage, UserError } from '../activities/io/errors.js';
import { VERSION } from '../activities/io/package.js';
import { addCancel } from './cancel.js';
import { addExport } from './export.js';
import { addQuery } from './query.js';
import { addSchedule } from './schedule.js';
import { addServe } from './serve.js';
import { addWorkflows, listWorkflows } from './start.js';
import { addStatus } from './status.js';
import { say } from './terminal.js';
import { addSetAside } from './verify.js';
import { addWorker } from './worker.js';

const EXIT = { done: 0, failed: 1, usage: 2 };

/** `start-workflow` is `threadmill start-workflow` under a name of its own. */
function programFor(bin: 'threadmill' | 'start-workflow'): Command {
  const program = new Command(bin)
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError('Add --help to see what it takes.');
  if (bin === 'start-workflow') return addWorkflows(program);
  program.description('Turn Hacker News, Stack Exchange and Wikipedia history into a Parquet lake');
  addWorkflows(program.command('start-workflow'));
  addQuery(program.command('query'));
  addStatus(program.command('status'));
  addExport(program.command('export'));
  addServe(program.command('serve'));
  addCancel(program.command('cancel'));
  addSchedule(program.command('schedule'));
  addSetAside(program.command('set-aside'));
  addWorker(program.command('worker'));
  return program;
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  // The system's own errors name the call, the path and the cause.
  const isExpected = error instanceof UserError || /^E[A-Z]+$/.test(String(errorCode(error)));
  say(`error: ${isExpected ? errorMessage(error) : ((error as Error).stack ?? errorMessage(error))}`);
  return EXIT.failed;
}

export async function main(bin: 'threadmill' | 'start-workflow'): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', (error) =>
    process.exit(errorCode(error) === 'EPIPE' ? EXIT.done : report(error)),
  );
  process.stderr.on('error', () => {});
  const words = process.argv.slice(2);
  const isList =
    bin === 'start-workflow' &&
    words.every(
      (word, i) => /^--(json|dry-run|data-path(=.*)?)$/.test(word) || words[i - 1] === '--data-path',
    );
  if (isList) listWorkflows(words.includes('--json'));
  else
    await programFor(bin)
      .parseAsync()
      .catch((error: unknown) => (process.exitCode = report(error)));
  // Open gRPC calls and timers must not keep a finished command alive.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  );
  process.exit();
}
