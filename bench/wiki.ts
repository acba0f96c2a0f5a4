// wikiParse beside its peers.
import { spawn } from 'node:child_process';
import { openSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { historyXml } from '../data/synthetic/history.js';
import { loadingDuel, type Load, type Peer } from './duel.js';
import { generated, type Generated } from './inputs.js';
import { installed, python } from './install.js';
import type { Benchmark, Run, Settings } from './setup.js';
import { quickBzip2, snapFile, tinySnap } from './synthetic.js';

const REVISION_END = '</revision>';
/** A little more than the Anarchism history has. */
const ANARCHISM_CHARACTERS = 1.1e9;

const wikiDuel =
  (rounds: number, input: Load, tiny: Load, peer: Peer): Run =>
  () =>
    loadingDuel(
      rounds,
      {
        workflow: ['wikiParse', '--wiki'],
        table: { folders: 'wiki/revisions/**', name: 'revisions', key: 'page_id, rev_id' },
      },
      input,
      tiny,
      [peer],
    );

const afterLbzip2 = (what: string, script: string): Peer => ({
  name: `${installed('lbzip2')}, ${what} and pyarrow`,
  command: python(script),
});

const snapLoad = (file: Generated): Load => ({ files: [file], rows: file.pieces });

export const snap: Benchmark = async (settings) =>
  wikiDuel(
    settings.rounds,
    snapLoad(await snapFile(settings)),
    snapLoad(await tinySnap(settings.seed)),
    afterLbzip2('Python', 'snap.py'),
  );

/** On a tenth of that input, since the peer is slow. */
export const snapNode: Benchmark = async (settings) =>
  wikiDuel(
    settings.rounds,
    snapLoad(await snapFile(settings, '-medium')),
    snapLoad(await tinySnap(settings.seed)),
    {
      name: 'unbzip2-stream and parquetjs-lite',
      command: [process.execPath, fileURLToPath(new URL('peers/snap.js', import.meta.url))],
    },
  );

/** Compresses XML, and counts its revisions on the way. */
async function xmlLoad(name: string, xml: Iterable<string> | AsyncIterable<string>): Promise<Load> {
  async function* counted(facts: Generated['facts']): AsyncGenerator<string> {
    let [revisions, tail] = [0, ''];
    for await (const piece of xml) {
      const text = tail + piece;
      revisions += text.split(REVISION_END).length - 1;
      tail = text.slice(1 - REVISION_END.length);
      yield piece;
    }
    facts.revisions = `${revisions}`;
  }
  const file = await generated(`${name}.xml.bz2`, counted, quickBzip2());
  return { files: [file], rows: Number(file.facts.revisions) };
}

const syntheticHistory = (seed: number, bytes: number): Promise<Load> =>
  xmlLoad(`history-${seed}-${bytes}`, historyXml({ seed, bytes }));

const xmlDuel = async ({ seed, rounds }: Settings, input: Load): Promise<Run> =>
  wikiDuel(rounds, input, await syntheticHistory(seed, 1e5), afterLbzip2('lxml', 'history.py'));

export const history: Benchmark = async (settings) =>
  xmlDuel(settings, await syntheticHistory(settings.seed, Math.round(1e9 * settings.scale)));

/** A history in an .lzma file, closed after the first revision that passes `characters`. */
async function* startOf(path: string, characters: number): AsyncGenerator<string> {
  const xz = spawn(installed('xz', 'xz-utils'), ['-dc', '--format=lzma'], {
    stdio: [openSync(path, 'r'), 'pipe', 'ignore'],
  });
  for await (const text of xz.stdout!.setEncoding('utf8') as AsyncIterable<string>) {
    const end = (characters -= text.length) < 0 ? text.indexOf(REVISION_END) : -1;
    yield end < 0 ? text : `${text.slice(0, end)}${REVISION_END}</page></mediawiki>\n`;
    if (end >= 0) return;
  }
}

/** A real history. Its schema has no hashes or sizes, so both sides also hash all its text. */
export const anarchism: Benchmark = async (settings) => {
  const samples = process.env.THREADMILL_SAMPLES;
  if (!samples) return () => Promise.resolve([{ skipped: 'THREADMILL_SAMPLES is not set' }]);
  const share = Math.min(1, settings.scale);
  const xml = startOf(
    join(samples, 'wiki', 'xml', 'anarchism-history.xml.lzma'),
    ANARCHISM_CHARACTERS * share,
  );
  return xmlDuel(settings, await xmlLoad(`anarchism-${share}`, xml));
};
