import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { loadKubeConfig } from './kubeconfig.ts';

describe('choosing a kubeconfig', () => {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), 'snug-kubeconfig-'))));
  after(() => rmSync(folder, { recursive: true }));

  const save = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
  const config = (name, port) => `current-context: ${name}
clusters: [{name: ${name}, cluster: {server: "https://127.0.0.1:${port}"}}]
contexts: [{name: ${name}, context: {cluster: ${name}}}]
`;
  const serverOf = (choice, env) => loadKubeConfig(choice, env).getCurrentCluster().server;

  it('prefers the flag to KUBECONFIG, and both to a service account', () => {
    const env = { KUBECONFIG: save('env', config('a', 2)), KUBERNETES_SERVICE_HOST: '127.0.0.1' };
    assert.equal(serverOf({ kubeconfig: save('flag', config('a', 1)) }, env), 'https://127.0.0.1:1');
    assert.equal(serverOf({}, env), 'https://127.0.0.1:2');
  });

  it('merges a list as kubectl does: missing and empty files pass, and the first name wins', () => {
    const files = [
      join(folder, 'none'),
      save('empty', '\n'),
      save('comment', '# Nothing yet\n'),
      save('1', config('a', 1)),
      save('2', config('a', 2)),
      save('3', config('b', 3)),
    ];
    assert.equal(serverOf({}, { KUBECONFIG: files.join(delimiter) }), 'https://127.0.0.1:1');
    assert.equal(serverOf({ context: 'b' }, { KUBECONFIG: files.join(delimiter) }), 'https://127.0.0.1:3');
  });

  it('reads a file saved on Windows', () => {
    assert.equal(
      serverOf({ kubeconfig: save('bom', `\uFEFF${config('a', 1).replaceAll('\n', '\r\n')}`) }, {}),
      'https://127.0.0.1:1',
    );
  });

  for (const [what, text] of [
    ['a marker before and after it', `---\n${config('a', 1)}---\n`],
    ['a second document', `${config('a', 1)}---\n${config('a', 2)}`],
    ['a repeated key', `current-context: old\n${config('a', 1)}`],
  ]) {
    it(`reads a file with ${what} as kubectl does`, () =>
      assert.equal(serverOf({ kubeconfig: save('edited', text) }, {}), 'https://127.0.0.1:1'));
  }

  it("reads a service account's token as any token file, which a refusal has read again at once", () => {
    const user = loadKubeConfig({}, { KUBERNETES_SERVICE_HOST: '127.0.0.1' }).getCurrentUser();
    assert.deepEqual(
      [user.tokenFile, user.authProvider],
      ['/var/run/secrets/kubernetes.io/serviceaccount/token', undefined],
    );
  });

  it('names a missing file, an unknown context, and the line of a broken file without quoting it', () => {
    assert.throws(
      () => serverOf({ kubeconfig: join(folder, 'none') }, {}),
      /no kubeconfig at .*none.*kwokctl create cluster/,
    );
    assert.throws(
      () => serverOf({ kubeconfig: save('a', config('a', 1)), context: 'z' }, {}),
      /no context named z.*--context: a/,
    );
    assert.throws(
      () => serverOf({ kubeconfig: save('bad', 'token: hunter2\n  x: [') }, {}),
      (error) => /\(2:\d+\)/.test(error.message) && !error.message.includes('hunter2'),
    );
  });
});
