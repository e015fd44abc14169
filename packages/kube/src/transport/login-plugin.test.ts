import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { runLoginPlugin } from './login-plugin.ts';

describe('a login plugin', () => {
  const script = (code, settings = {}) => ({ command: process.execPath, args: ['-e', code], ...settings });
  const giving = (token, settings) =>
    script(`console.log(JSON.stringify({status: {token: ${token}}}))`, settings);
  const run = (plugin, cluster = null, patienceMs = 20_000) =>
    runLoginPlugin(plugin, cluster, { hasTerminal: false, patienceMs });

  it('gets its own variables', async () => {
    const plugin = giving('process.env.PROFILE', { env: [{ name: 'PROFILE', value: 'a b' }] });
    assert.equal((await run(plugin)).token, 'a b');
  });

  it('is told its API version, and of the cluster only if it asks', async () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const cluster = { server: 'https://127.0.0.1:1', caData: 'Y2E=', pluginConfig: { audience: 'x' } };
    const told = async (provideClusterInfo) => {
      const plugin = giving('process.env.KUBERNETES_EXEC_INFO', { apiVersion, provideClusterInfo });
      return JSON.parse((await run(plugin, cluster)).token);
    };
    assert.deepEqual(await told(false), { apiVersion, kind: 'ExecCredential', spec: { interactive: false } });
    assert.deepEqual((await told(true)).spec.cluster, {
      server: cluster.server,
      'certificate-authority-data': 'Y2E=',
      config: { audience: 'x' },
    });
  });

  it('that reads its input finds it closed', async () => {
    assert.equal((await run(giving('"read:" + fs.readFileSync(0)'))).token, 'read:');
  });

  for (const [what, plugin, message] of [
    [
      'is missing',
      { command: 'no-such-login', installHint: 'Get it\n' },
      /login or its interpreter is not installed: Get it$/,
    ],
    ['is no program', { command: fileURLToPath(import.meta.url) }, /cannot be started: EACCES/],
    ['has no command', {}, /names no command/],
    ['fails', script('process.exit(3)'), /ended with code 3$/],
    ['prints something else', script('console.log("hunter2")'), /printed something other than JSON$/],
    ['gives nothing', giving('""'), /printed no token and no certificate$/],
    ['must ask', giving('"x"', { interactiveMode: 'Always' }), /needs a terminal/],
  ]) {
    it(`that ${what} is named, with the cause`, () => assert.rejects(run(plugin), message));
  }

  it('that hangs is given up on', () =>
    assert.rejects(run(script('setInterval(() => {}, 1000)'), null, 50), /no answer within 0.05 s/));
});
