// Installs and builds whatever is missing or stale. It runs before any dependency exists, so it is plain JavaScript.
import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(what, command) {
  console.error(what);
  try {
    // Results alone go to stdout.
    execSync(command, { stdio: ['ignore', 2, 2] });
  } catch {
    process.exit(1);
  }
}

if (
  !process.argv.includes('--no-install') &&
  modified('node_modules/.package-lock.json') < modified('package-lock.json')
) {
  run(
    'Installing dependencies',
    'npm ci --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error',
  );
}

const { include } = JSON.parse(readFileSync('tsconfig.json', 'utf8'));
const sources = include
  .filter(modified)
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
const built = modified('dist/workflow-bundle.js');
if ([...sources, 'tsconfig.json', 'package-lock.json'].some((path) => modified(path) > built)) {
  rmSync('dist', { recursive: true, force: true });
  run('Building', 'node node_modules/typescript/bin/tsc --noCheck && node dist/worker/bundle.js');
}
// Only the package's users need declarations, and they take as long again.
if (process.argv.includes('--types') && !modified('dist/workflows/index.d.ts'))
  run(
    'Declaring types',
    'node node_modules/typescript/bin/tsc --noCheck --declaration --emitDeclarationOnly',
  );
