import { cpus } from 'node:os';
import { Argument, program } from 'commander';
import { manyUnits, workers } from './cluster.js';
import { hnBudget, hnSpeed } from './hn.js';
import { large } from './large.js';
import { libraries } from './libraries.js';
import { report } from './report.js';
import type { Benchmark, Settings } from './setup.js';
import { snap } from './snap.js';
import { study } from './so.js';
import { wars } from './wars.js';

const BENCHMARKS: Record<string, Benchmark> = {
  snap,
  large,
  libraries,
  hnBudget,
  hnSpeed,
  study,
  wars,
  report,
  workers,
  manyUnits,
};

program
  .name('npm run bench --')
  .addArgument(
    new Argument('[names...]', 'the benchmarks to run (default: all)').choices(Object.keys(BENCHMARKS)),
  )
  .option('--seed <n>', 'for the synthetic inputs', Number, 7)
  .option('--scale <n>', "multiplies each input's size", Number, 1)
  .option('--rounds <n>', 'runs of each contender; the median counts. 0 only makes the inputs', Number, 3)
  .parse();

const settings = program.opts<Settings>();
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);
for (const name of program.args.length > 0 ? program.args : Object.keys(BENCHMARKS)) {
  console.log(`\n== ${name}`);
  const run = await BENCHMARKS[name]!(settings);
  if (settings.rounds > 0) console.table(await run());
}
