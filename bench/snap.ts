import { statSync } from 'node:fs';
import { snapRecords } from '../data/synthetic/snap.js';
import { measure, race } from './measure.js';
import { generated, load, peer, round, type Benchmark } from './setup.js';

/** wikiParse, which also parses and writes Parquet, beside the fastest tool that only decompresses. */
export const snap: Benchmark = async ({ seed, scale, rounds }) => {
  const lbzip2 = peer('lbzip2');
  // Not lbzip2, which pads blocks to whole bytes, as real dumps are not.
  const compressor = [peer('bzip2'), '-9'];
  const tiny = await generated(
    `snap-${seed}-tiny.bz2`,
    () => snapRecords({ seed, revisions: 10 }),
    compressor,
  );
  const input = await generated(
    `snap-${seed}-${scale}.bz2`,
    () => snapRecords({ seed, bytes: 2e9 * scale }),
    compressor,
  );
  return async () => {
    const { startUp, ours, theirs } = await race(rounds, {
      startUp: () => load(tiny.pieces, 'wikiParse', '--input', tiny.path),
      ours: () => load(input.pieces, 'wikiParse', '--input', input.path),
      theirs: () => measure({ words: ['sh', '-c', `${lbzip2} -dc "$0" > /dev/null`, input.path] }),
    });
    const mb = input.bytes / 1e6;
    const steady = ours.seconds - startUp.seconds;
    console.log(
      `${round(mb, 0)} MB of synthetic SNAP text, compressed ${round(input.bytes / statSync(input.path).size)} to 1`,
    );
    const row = (job: string, seconds: number, peakMb: number): Record<string, string | number> => ({
      job,
      seconds: round(seconds),
      'MB/s': round(mb / seconds, 0),
      'against lbzip2': round(theirs.seconds / seconds, 2),
      'peak MB': round(peakMb, 0),
    });
    return [
      row('lbzip2 -dc > /dev/null', theirs.seconds, theirs.peakMb),
      row('wikiParse, less start-up', steady, ours.peakMb),
      row('wikiParse, whole command', ours.seconds, ours.peakMb),
      {
        job: 'start-up: wikiParse on 10 records',
        seconds: round(startUp.seconds),
        'peak MB': round(startUp.peakMb, 0),
      },
    ];
  };
};
