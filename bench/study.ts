import { writeFileSync } from 'node:fs';
import { LAKE, load, workflow } from './commands.js';
import { race, type Measured } from './measure.js';
import { clear, round, sum, type Benchmark } from './setup.js';
import { studyExports } from './synthetic.js';

/** The original study's whole job. */
export const study: Benchmark = async (settings) => {
  const { files, posts } = await studyExports(settings);
  const input = files.map((file) => file.path);
  const config = `${input[0]}.pipeline.json`;

  async function threeCommands(): Promise<Measured> {
    const runs = [
      await load(posts, 'soEtl', '--input', ...input),
      await workflow('soAnalyze'),
      await workflow('tfidf'),
    ];
    return {
      seconds: sum(runs.map((run) => run.seconds)),
      peakMb: Math.max(...runs.map((run) => run.peakMb)),
      stdout: '',
    };
  }
  return async () => {
    writeFileSync(config, JSON.stringify({ soEtl: { input } }));
    const results = await race(settings.rounds, {
      'pipeline --config': () => (clear(LAKE), workflow('pipeline', '--config', config)),
      'soEtl, soAnalyze and tfidf, one by one': threeCommands,
    });
    console.log(
      `${posts} posts in ${round(sum(files.map((file) => file.bytes)) / 1e6, 0)} MB of synthetic CSV`,
    );
    return Object.entries(results).map(([job, { seconds, peakMb }]) => ({
      job,
      seconds: round(seconds),
      'peak MB': round(peakMb, 0),
    }));
  };
};
