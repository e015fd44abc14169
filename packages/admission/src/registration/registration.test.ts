import assert from 'node:assert/strict';
import { overlappingBundle } from './ca-bundle.ts';
import { candidatesFor } from './candidates.ts';
import { parseLabels, restored } from './desired.ts';

describe('the registration', () => {
  const intent = {
    clientConfig: { url: 'https://127.0.0.1:8000' },
    labels: {},
    scope: {},
    timeoutSeconds: 3,
    failsClosed: false,
  };
  const edited = (change) => {
    const registration = restored(undefined, intent);
    Object.assign(registration.webhooks[0], change);
    return registration;
  };

  for (const [name, change] of [
    [
      'fields that Snug does not set',
      { reinvocationPolicy: 'IfNeeded', matchConditions: [{ name: 'some' }] },
    ],
    [
      'a CA bundle that an injector wrote, when Snug has none',
      { clientConfig: { ...intent.clientConfig, caBundle: 'Q0E=' } },
    ],
    [
      'what AKS adds to the selector',
      { namespaceSelector: { matchExpressions: [{ key: 'control-plane', operator: 'DoesNotExist' }] } },
    ],
  ]) {
    it(`keeps ${name}`, () => {
      const stored = edited(change);
      assert.equal(restored(stored, intent), stored);
    });
  }

  it("takes over from upstream's, keeping other labels", () => {
    const stored = edited({ timeoutSeconds: 30, clientConfig: { service: { name: 'vpa-webhook' } } });
    stored.metadata.labels = { owner: 'helm' };
    const { metadata, webhooks } = restored(stored, { ...intent, labels: { team: 'a' } });
    assert.deepEqual(
      [metadata.labels, webhooks],
      [{ owner: 'helm', team: 'a' }, restored(undefined, intent).webhooks],
    );
  });

  for (const [text, labels] of [
    ['', {}],
    ['" a : b , example.com/c:d "', { a: 'b', 'example.com/c': 'd' }],
    ['a=b', { a: 'b' }],
    ['a', undefined],
    ['a:b:c', undefined],
    ['a b:c', undefined],
  ]) {
    it(`reads the labels ${JSON.stringify(text)}`, () => assert.deepEqual(parseLabels(text), labels));
  }
});

describe('a CA bundle from a file', () => {
  const pem = (name) => `-----BEGIN CERTIFICATE-----\n${name}\n-----END CERTIFICATE-----\n`;
  const bundle = (...names) => btoa(names.map(pem).join(''));
  for (const [name, own, stored, minutes, expected] of [
    ['joins that of a peer', bundle('new'), bundle('old'), 0, bundle('new', 'old')],
    ['and the peer leaves it so', bundle('old'), bundle('new', 'old'), 9, bundle('new', 'old')],
    ['stands alone after ten quiet minutes', bundle('new'), bundle('new', 'old'), 10, bundle('new')],
    ['replaces what is no certificate', bundle('new'), btoa('spoiled'), 0, bundle('new')],
  ]) {
    it(name, () => assert.equal(atob(overlappingBundle(own, stored, minutes * 60_000)), atob(expected)));
  }
});

describe('the addresses to try', () => {
  const v4 = (address) => [{ family: 'IPv4', address }];
  const interfaces = {
    lo: v4('127.0.0.1'),
    eth0: v4('198.51.100.7'),
    docker0: v4('203.0.113.1'),
    eth1: [{ family: 'IPv6', address: 'fe80::1' }],
  };
  const tried = (route, listenHost?) =>
    candidatesFor({ route: { port: '', ...route }, listenHost }, 'kube-system', interfaces).map(
      (each) => `${each.address(8000).url} on ${each.listenHost ?? 'all'}`,
    );

  it('go from the least exposed to the most', () => {
    assert.deepEqual(tried({ kind: 'discover' }), [
      'https://127.0.0.1:8000 on 127.0.0.1',
      'https://203.0.113.1:8000 on 203.0.113.1',
      'https://198.51.100.7:8000 on 198.51.100.7',
      'https://host.docker.internal:8000 on 127.0.0.1',
      'https://host.docker.internal:8000 on all',
    ]);
  });

  it('are only the host that it was told to listen on', () => {
    assert.deepEqual(tried({ kind: 'discover' }, '127.0.0.1'), ['https://127.0.0.1:8000 on 127.0.0.1']);
  });

  for (const [address, port, expected] of [
    ['https://127.0.0.1', '9443', 'https://127.0.0.1:9443 on 127.0.0.1'],
    ['localhost', '', 'https://localhost:8000 on 127.0.0.1'],
    ['HTTPS://vpa.example:444/', '', 'https://vpa.example:444 on all'],
    ['https://vpa.example:443', '', 'https://vpa.example:443 on all'],
    ['https://[::1]', '', 'https://[::1]:8000 on ::1'],
  ]) {
    it(`follow ${address}`, () => assert.deepEqual(tried({ kind: 'url', address, port }), [expected]));
  }

  it('refuse plain HTTP', () => {
    assert.throws(() => tried({ kind: 'url', address: 'http://localhost' }), /HTTPS only/);
  });
});
