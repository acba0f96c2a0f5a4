import type { Command } from 'commander';
import { Lake } from '../activities/lake/lake.js';
import { inputs, type WorkflowName } from '../workflows/inputs.js';
import { addFlags, inputFrom } from './flags.js';
import { notEmpty, withCluster, withLake, withRaw, type ClusterFlags, type LakeFlags } from './options.js';
import { printJson, say, shellWord } from './terminal.js';

const SAMPLE_LAKE = 'data/sample';
const ANALYSES: WorkflowName[] = ['soAnalyze', 'tfidf', 'wikiEditWars'];
const INTERRUPTED = 130;

interface StartFlags extends LakeFlags, ClusterFlags {
  json?: boolean;
  out?: string;
  raw?: boolean;
}

async function start(name: WorkflowName, command: Command): Promise<void> {
  const flags = command.opts<StartFlags>();
  const input = inputFrom(command, inputs[name]);
  const isSample = input.sample === true;
  const dataPath =
    isSample && command.getOptionValueSource('dataPath') === 'default' ? SAMPLE_LAKE : flags.dataPath;

  const isNew = !Lake.exists(dataPath);
  const lake = isNew && !ANALYSES.includes(name) ? Lake.openOrCreate(dataPath) : Lake.open(dataPath);
  say(`Lake: ${lake.root}${isNew ? ' (new)' : ''}`);

  const { runToEnd } = await import('./run.js');
  const outcome = await runToEnd(lake, flags, { name, input });
  if (!outcome) {
    say(
      `To go on, run the same command:\n  npx ${command.parent!.parent ? 'threadmill' : 'start-workflow'} ${process.argv.slice(2).map(shellWord).join(' ')}`,
    );
    process.exitCode = INTERRUPTED;
    return;
  }
  if (flags.out) await (await import('./out.js')).keepTables(lake, outcome.result, flags.out, flags.raw);
  if (flags.json) printJson(outcome.result);
  else (await import('./results.js')).printResult(name, outcome.result, { dataPath, isSample });
}

export function addWorkflows(parent: Command): Command {
  parent.description('Start a workflow, or attach to it where it is open, and wait for its result');
  for (const name of Object.keys(inputs) as WorkflowName[]) {
    const command = parent.command(name).description(inputs[name].description ?? '');
    addFlags(command, inputs[name]);
    if (ANALYSES.includes(name))
      withRaw(
        command.option('--out <dir>', 'also keep the tables there, as CSV, with the manifest', notEmpty),
      );
    withCluster(withLake(command))
      .option('--json', 'print the result as one JSON value')
      .action(() => start(name, command));
  }
  return parent;
}
