import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fromRelease, TEMPORAL_CLI_VERSION } from '../../worker/server/binary.js';
import { need } from '../support/needs.js';

const ARCHIVES = ['darwin_amd64', 'darwin_arm64', 'linux_amd64', 'linux_arm64'].map(
  (system) => `temporal_cli_${TEMPORAL_CLI_VERSION}_${system}.tar.gz`,
);

describe('installing the Temporal CLI from a release', () => {
  let folder, archive, files, server, release;

  beforeEach(async () => {
    folder = mkdtempSync(join(tmpdir(), 'threadmill-release-'));
    writeFileSync(join(folder, 'temporal'), '#!/bin/sh\necho mock\n', { mode: 0o755 });
    need('gzip');
    archive = execFileSync(need('tar'), ['-czf', '-', 'temporal'], { cwd: folder });
    rmSync(join(folder, 'temporal'));
    files = Object.fromEntries(ARCHIVES.map((name) => [name, archive]));
    files['checksums.txt'] = ARCHIVES.map((name) => `${hash('sha256', archive)}  ${name}\n`).join('');
    server = createServer(({ url }, response) => {
      const body = files[url.replace('/release/', '')];
      response.writeHead(body === undefined ? 404 : 200).end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    release = `http://127.0.0.1:${server.address().port}/release`;
  });
  afterEach(() => {
    server?.close();
    rmSync(folder, { recursive: true });
  });

  // The mock is reached directly, whatever proxy the machine names.
  const env = process.env;
  before(() => (process.env = { ...env, no_proxy: '127.0.0.1' }));
  after(() => (process.env = env));

  it('unpacks a program that runs', async () => {
    assert.equal(execFileSync(await fromRelease(release, folder), { encoding: 'utf8' }), 'mock\n');
  });

  it('refuses an archive that differs from its checksum', async () => {
    for (const name of ARCHIVES) files[name] = Buffer.concat([archive, Buffer.alloc(1)]);
    await assert.rejects(fromRelease(release, folder), /does not match its checksum/);
    assert.deepEqual(readdirSync(folder), []);
  });

  it('refuses an archive that has no checksum', async () => {
    files['checksums.txt'] = `${hash('sha256', archive)}  another.tar.gz\n`;
    await assert.rejects(fromRelease(release, folder), /does not match its checksum/);
  });

  it('names a file that is not there', async () => {
    delete files['checksums.txt'];
    await assert.rejects(fromRelease(release, folder), /checksums\.txt answered 404/);
  });
});
