import assert from 'node:assert/strict';
import { readCloudConfig } from './cloud-config.ts';
import { readSelection } from './selection.ts';

const TRUST =
  '[Global]\nauth-url=https://keystone.test:5000/v3\nuser-id=u1\npassword="p#1;x"\ntrust-id=t1\nregion=north\n';
const read = (text, encoding) => readCloudConfig(Buffer.from(text, encoding), 'cloud.conf');

describe("Magnum's cloud config", () => {
  const expected = {
    identityUrl: 'https://keystone.test:5000/v3',
    auth: {
      identity: { methods: ['password'], password: { user: { id: 'u1', password: 'p#1;x' } } },
      scope: { 'OS-TRUST:trust': { id: 't1' } },
    },
    region: 'north',
    caFile: '',
    isInsecure: false,
  };
  for (const [name, text, encoding] of [
    ['with a trust', TRUST],
    [
      'with comments and unused sections',
      `; by Heat\n${TRUST}secret-name=x # unused\n[LoadBalancer]\nregion=south\n`,
    ],
    ['indented, with spaces and Windows line ends', TRUST.replaceAll('\n', ' \r\n  ').replaceAll('=', ' = ')],
    [
      'in other letter case and with underscores',
      TRUST.replace('Global', 'global').replace('auth-url', 'Auth_URL'),
    ],
    ['with a comment after a quoted value', TRUST.replace('x"', 'x" ; the "old" one')],
    ['in UTF-16', `\uFEFF${TRUST}`, 'utf16le'],
    ['without the version in its URL', TRUST.replace('/v3', '/')],
  ]) {
    it(`is read ${name}`, () => assert.deepEqual(read(text, encoding), expected));
  }

  it('logs in by name, within a domain', () => {
    const { auth } = read(
      '[Global]\nauth-url=http://k.test\nusername=ann\npassword=007\ntenant-name=shop\ndomain-name=Default',
    );
    assert.deepEqual(auth.identity.password.user, {
      name: 'ann',
      domain: { name: 'Default' },
      password: '007',
    });
    assert.deepEqual(auth.scope, { project: { name: 'shop', domain: { name: 'Default' } } });
  });

  it('logs in with an application credential', () => {
    const { auth } = read(
      '[Global]\nauth-url=http://k.test\napplication-credential-id=a\napplication-credential-secret=s',
    );
    assert.deepEqual(auth, {
      identity: { methods: ['application_credential'], application_credential: { id: 'a', secret: 's' } },
    });
  });

  for (const [text, cause] of [
    ['clouds:\n  shop: {}', /no settings under \[Global\]/],
    [TRUST.replace('https://', ''), /needs an auth-url/],
    [TRUST.replace('user-id', 'username'), /needs a domain-id or domain-name beside its username/],
    [TRUST.replace('trust-id', 'trust'), /needs a trust-id, tenant-id or tenant-name/],
    [TRUST.replace(/password.*/, ''), /needs a password/],
  ]) {
    it(`is refused with ${cause}`, () => assert.throws(() => read(text), cause));
  }
});

describe("Magnum's choice of groups", () => {
  it('takes names or roles', () => {
    assert.deepEqual(readSelection(['0:5:batch'], []).named, [{ name: 'batch', minSize: 0, maxSize: 5 }]);
    assert.deepEqual(readSelection([], ['magnum:role=worker, batch']).roles, ['worker', 'batch']);
  });

  for (const [name, nodes, discovery] of [
    ['neither', [], []],
    ['both', ['0:5:batch'], ['magnum:role=worker']],
    ['a minimum above the maximum', ['6:5:batch'], []],
    ["another provider's discovery", [], ['asg:tag=x']],
  ]) {
    it(`refuses ${name}`, () => assert.throws(() => readSelection(nodes, discovery), /--node/));
  }
});
