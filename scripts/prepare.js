// npm runs this after an install in the checkout, before it packs, and in its clone for an install from git.
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env } = process;

// For a global install from git, npm passes --global on to its clone, which so gets no dependencies.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit --no-fund', {
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.js');

// It also links the global package to that clone, unpacks through the link, and then deletes the clone.
// https://github.com/npm/cli/issues/3692
if (env.npm_config_global === 'true' && env._PACOTE_NO_PREPARE_ && env.npm_config_global_prefix) {
  const installed = join(env.npm_config_global_prefix, 'lib', 'node_modules', env.npm_package_name);
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && realpathSync(installed) === realpathSync('.')) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
