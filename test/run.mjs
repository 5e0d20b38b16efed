// The entry of `npm test`, and of `npm run` with `dev`, `demo`, `cluster` or `bench`. It is plain JavaScript with no
// dependencies, because it is what installs them.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Node ${process.versions.node} is too old. Install Node 20.19 or later (https://nodejs.org).`);
  process.exit(1);
}

function packagesAreCurrent() {
  if (!existsSync('node_modules/.package-lock.json')) return false;
  const packagesOf = (file) => JSON.parse(readFileSync(file, 'utf8')).packages;
  const installed = packagesOf('node_modules/.package-lock.json');
  return Object.entries(packagesOf('package-lock.json'))
    .filter(([name, wanted]) => name.includes('node_modules/') && !wanted.optional)
    .every(([name, wanted]) => installed[name] && installed[name].version === wanted.version);
}

if (!packagesAreCurrent()) {
  console.error('· installing npm packages');
  const options = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  // Standard output belongs to the command that `npm run cluster` runs.
  const { status } = spawnSync('npm', ['ci', ...options], { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const { register } = await import('tsx/esm/api');
register();
const { main } = await import('./commands.ts');
process.exit(await main(process.argv.slice(2)));
