import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { standaloneKubeconfig } from './standalone-kubeconfig.ts';

const kubeconfig = (user = 'client-key: /pki/admin.key, client-certificate: ../admin.crt') => `
current-context: prod
contexts:
  - { name: prod, context: { cluster: prod, user: prod } }
  - { name: kwok-kwok, context: { cluster: kwok, user: kwok } }
clusters:
  - { name: prod, cluster: { server: 'https://prod.invalid' } }
  - { name: kwok, cluster: { server: 'https://127.0.0.1:1', certificate-authority: /pki/ca.crt } }
users:
  - { name: prod, user: { token: production-secret } }
  - { name: kwok, user: { ${user} } }
`;

describe('the kubeconfig that compose hands to its processes', () => {
  let hostRoot;
  const put = (path, content) => {
    mkdirSync(dirname(join(hostRoot, path)), { recursive: true });
    writeFileSync(join(hostRoot, path), content);
  };
  const copy = (env = {}, view = {}): any =>
    standaloneKubeconfig({ cluster: {}, hostRoot, hostName: '', ...view }, { HOME: '/home/me', ...env });

  beforeEach(() => {
    hostRoot = mkdtempSync(join(tmpdir(), 'snug-host-'));
    put('home/me/.kube/config', kubeconfig());
    put('home/me/admin.crt', 'certificate');
    put('elsewhere/admin.key', 'key');
    put('elsewhere/ca.crt', 'authority');
    symlinkSync('/elsewhere', join(hostRoot, 'pki'));
  });
  afterEach(() => rmSync(hostRoot, { recursive: true }));

  it("holds the files that kwokctl's context names: absolute, relative or behind a link", () => {
    const { clusters, users } = copy();
    const data = [
      clusters[0].cluster['certificate-authority-data'],
      users[0].user['client-certificate-data'],
      users[0].user['client-key-data'],
    ];
    assert.deepEqual(
      data.map((text) => atob(text)),
      ['authority', 'certificate', 'key'],
    );
  });

  it("holds a token file's token, and whom the user acts as", () => {
    put('home/me/.kube/token', 'from-a-file\n');
    put('home/me/.kube/config', kubeconfig('tokenFile: token, as: viewer, as-groups: [a, b]'));
    const saved = JSON.parse(JSON.stringify(copy().users[0].user));
    assert.deepEqual(saved, { token: 'from-a-file', as: 'viewer', 'as-groups': ['a', 'b'] });
  });

  it('holds nothing of any other context', () => assert.doesNotMatch(JSON.stringify(copy()), /prod/));

  it('follows a KUBECONFIG that is a list with a relative name', () => {
    put('project/config', kubeconfig('token: from-the-project'));
    assert.equal(
      copy({ KUBECONFIG: '/none:config', HOST_PWD: '/project' }).users[0].user.token,
      'from-the-project',
    );
  });

  it("reaches the host's loopback by another name, and still checks the certificate", () => {
    const { cluster } = copy({}, { hostName: 'host.invalid' }).clusters[0];
    assert.deepEqual([cluster.server, cluster['tls-server-name']], ['https://host.invalid:1', 'localhost']);
    const remote = copy({}, { hostName: 'host.invalid', cluster: { context: 'prod' } });
    assert.equal(remote.clusters[0].cluster.server, 'https://prod.invalid');
  });

  it('names a missing file as the host does', () => {
    assert.throws(() => copy({ HOME: '/home/other' }), /no kubeconfig at \/home\/other\/\.kube\/config/);
  });

  it('says that it cannot run a login plugin', () => {
    put('home/me/.kube/config', kubeconfig('exec: { command: login }'));
    assert.throws(copy, /through a plugin.*snug up/);
  });
});
