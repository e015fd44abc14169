import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Child } from '@snug/lab/processes';
import { resolveTools, TOOL_NAMES } from '@snug/lab/tools';
import { FETCH_TOOLS_TIMEOUT_MS, repositoryPath } from './programs.ts';

const UNSHARE = ['--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
const WITH_LOOPBACK = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

/**
 * A file's only `describe`, run by a second mocha in a network namespace that has nothing but loopback.
 * There a test may add addresses (`ip address add`), take any port and dial anything: nothing gets out.
 */
export function describeInOwnNetwork(
  title: string,
  fileUrl: string,
  suite: (this: Mocha.Suite) => void,
): void {
  if (process.env.SNUG_TEST_OWN_NETWORK) return void describe(title, suite);

  describe(title, () => {
    it('passes in a network of its own', async function () {
      if (spawnSync('unshare', [...UNSHARE, ...WITH_LOOPBACK, 'true']).status !== 0) {
        console.log('      Skipped: this needs Linux, with `unshare --net` allowed and `ip` installed.');
        this.skip();
      }
      this.timeout(FETCH_TOOLS_TIMEOUT_MS);
      // Nothing can be fetched from inside.
      await resolveTools(TOOL_NAMES);

      const grep = process.env.SNUG_TEST_GREP;
      const mocha = [
        repositoryPath('node_modules/mocha/bin/mocha.js'),
        '--fail-zero',
        fileURLToPath(fileUrl),
      ];
      const command = [
        ...UNSHARE,
        ...WITH_LOOPBACK,
        process.execPath,
        ...mocha,
        ...(grep ? ['--grep', grep] : []),
      ];
      const env = { ...process.env, SNUG_TEST_OWN_NETWORK: '1' };
      const onLine = (line: string) => console.log(`    | ${line}`);
      const { code } = await new Child('unshare', command, { env, cwd: repositoryPath(), onLine }).exited;
      assert.equal(code, 0, 'tests failed: see above');
    });
  });
}
