import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import envPaths from 'env-paths';
import which from 'which';
import { errorMessage, UserError } from '../../lib/util/errors.js';

export const TEMPORAL_CLI_VERSION = '1.7.0';
const RELEASE = `https://github.com/temporalio/cli/releases/download/v${TEMPORAL_CLI_VERSION}`;
const NAME = process.platform === 'win32' ? 'temporal.exe' : 'temporal';

const run = promisify(execFile);

/** micromamba's arguments for a new environment of packages from conda-forge alone. */
export const condaForgeArguments = (prefix: string, packages: string[]): string[] => [
  'create',
  '--yes',
  '--quiet',
  '--prefix',
  prefix,
  '--override-channels',
  '--channel',
  'conda-forge',
  ...packages,
];

async function fromCondaForge(micromamba: string, folder: string): Promise<string> {
  const prefix = join(folder, 'env');
  await run(micromamba, condaForgeArguments(prefix, [`temporalio-cli=${TEMPORAL_CLI_VERSION}`]));
  return join(prefix, 'bin', NAME);
}

/** Unpacks Temporal's own release into `folder`, if it matches the checksum published beside it. */
export async function fromRelease(release: string, folder: string): Promise<string> {
  const http = (await import('../../lib/net/http.js')).httpClient();
  const download = async (name: string): Promise<Buffer> => {
    const response = await http(`${release}/${name}`, {});
    if (!response.ok) throw new Error(`${release}/${name} answered ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  };
  const system = `${process.platform.replace('win32', 'windows')}_${process.arch.replace('x64', 'amd64')}`;
  const name = `temporal_cli_${TEMPORAL_CLI_VERSION}_${system}.tar.gz`;
  const [sums, archive] = await Promise.all([download('checksums.txt'), download(name)]);
  const published = sums
    .toString()
    .split('\n')
    .find((line) => line.trim().endsWith(name));
  if (!published?.startsWith(hash('sha256', archive))) throw new Error(`${name} does not match its checksum`);
  await writeFile(join(folder, name), archive);
  await run('tar', ['-xzf', name, NAME], { cwd: folder });
  return join(folder, NAME);
}

/** The Temporal CLI: from PATH, else from our cache, else installed there. */
export async function temporalBinary(say: (line: string) => void): Promise<string> {
  const cached = join(envPaths('threadmill', { suffix: '' }).cache, `temporal-${TEMPORAL_CLI_VERSION}`, NAME);
  const found = (await which('temporal', { nothrow: true })) ?? (existsSync(cached) ? cached : undefined);
  if (found) return found;

  say(`Installing the Temporal CLI ${TEMPORAL_CLI_VERSION} in ${dirname(cached)}`);
  let folder: string | undefined;
  try {
    await mkdir(dirname(cached), { recursive: true });
    folder = await mkdtemp(`${cached}-install-`);
    const micromamba = await which('micromamba', { nothrow: true });
    await rename(
      await (micromamba ? fromCondaForge(micromamba, folder) : fromRelease(RELEASE, folder)),
      cached,
    );
    return cached;
  } catch (error) {
    throw new UserError(
      `Cannot install the Temporal CLI: ${errorMessage((error as Error).cause ?? error).trim()}\n` +
        'Install it from https://docs.temporal.io/cli so that `temporal` is on PATH, or give --address.',
    );
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}
