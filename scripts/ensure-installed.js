// Makes a fresh clone ready: installs the dependencies when the lockfile is newer than they are, and builds.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json')) {
  console.error('Installing dependencies...');
  // npm's output goes to stderr: callers read the last line of stdout.
  execSync('npm ci --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
await import('./build.js');
