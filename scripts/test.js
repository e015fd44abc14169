// Runs every test file, or those named: the unit tests beside the source and the suites in test/.
import { spawnSync } from 'node:child_process';

// End-to-end files mostly wait, so a few at once suit even two cores.
const FILES_AT_ONCE = 3;
const EVERYTHING = ['test/**/*.test.ts', 'packages/*/src/**/*.test.ts'];

function run(...args) {
  const { status } = spawnSync(process.execPath, args, { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

const named = process.argv.slice(2);
// Fetched here, so that a first build does not compete with running tests.
run('dist/snug.js', 'tools', '--all');
run(
  'node_modules/mocha/bin/mocha.js',
  '--parallel',
  `--jobs=${FILES_AT_ONCE}`,
  '--forbid-only',
  '--reporter=./test/reporter.cjs',
  ...(named.length > 0 ? named : EVERYTHING),
);
