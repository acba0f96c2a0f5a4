// soEtl beside its peers.
import { strictEqual } from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { loadingDuel, type Load, type Peer } from './duel.js';
import { OUTPUT } from './inputs.js';
import { python, sevenZip } from './install.js';
import { sum, type Benchmark, type Run, type Settings } from './setup.js';
import { csvFile, postsFile, studyExports, TINY_ROWS, XML_BYTES_A_POST } from './synthetic.js';

const postsDuel =
  (rounds: number, input: Load, tiny: Load, peers: Peer[]): Run =>
  () =>
    loadingDuel(
      rounds,
      { workflow: ['soEtl', '--site'], table: { folders: 'so/posts/**', name: 'posts', key: 'id' } },
      input,
      tiny,
      peers,
    );

/** 500 MB of Posts.xml, in an archive if there is a `method`. */
const dump =
  (ending: string, ...method: string[]): Benchmark =>
  async ({ seed, scale, rounds }) => {
    const pack = method.length > 0 ? [sevenZip(), 'a', '-t7z', OUTPUT, ...method, '-siPosts.xml'] : undefined;
    const loadOf = async (rows: number): Promise<Load> => ({
      files: [await postsFile(seed, rows, ending, pack)],
      rows,
    });
    const input = await loadOf(Math.round((5e8 * scale) / XML_BYTES_A_POST));
    return postsDuel(rounds, input, await loadOf(TINY_ROWS), [
      { name: `${pack ? '7z, ' : ''}lxml and pyarrow`, command: python('posts.py') },
    ]);
  };

export const postsBzip2 = dump('7z', '-m0=bzip2:d=900k:pass=1');
// The default level would take several minutes to pack.
export const postsLzma2 = dump('lzma2.7z', '-m0=lzma2', '-mx=3');
export const postsPlain = dump('xml');

async function csvDuel({ seed, rounds }: Settings, input: Load): Promise<Run> {
  return postsDuel(rounds, input, { files: [await csvFile(seed, TINY_ROWS)], rows: TINY_ROWS }, [
    {
      name: 'csv-parse alone, all cores',
      command: [process.execPath, fileURLToPath(new URL('peers/csv-parse.js', import.meta.url))],
      check: (records) => strictEqual(Number(records), sum(input.files.map((file) => file.pieces))),
    },
    { name: 'pandas', command: python('csv_pandas.py') },
    { name: 'DuckDB', command: python('csv_duckdb.py') },
  ]);
}

export const csvExports: Benchmark = async (settings) => {
  const { files, posts } = await studyExports(settings);
  return csvDuel(settings, { files, rows: posts });
};

export const csvLarge: Benchmark = async (settings) => {
  const rows = Math.round(200_000 * settings.scale);
  return csvDuel(settings, { files: [await csvFile(settings.seed, rows)], rows });
};
