import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { renewed } from './renewal.ts';

const DAY_MS = 86_400_000;
const START_MS = Date.UTC(2030, 0, 1);
const EMPTY = { 'tls.crt': '', 'tls.key': '', 'ca.crt': '', 'ca.key': '' };
const onDay = (keyring, day, hosts = ['127.0.0.1']) =>
  renewed(keyring, { hosts, lifetimeMs: 30 * DAY_MS, nowMs: START_MS + day * DAY_MS });
const servingOf = (keyring) => new X509Certificate(keyring['tls.crt']);
const isTrusted = (keyring, bundle) =>
  bundle.split(/(?=-----BEGIN)/).some((pem) => servingOf(keyring).verify(new X509Certificate(pem).publicKey));

describe('renewing the certificates', () => {
  let first;
  before(async () => (first = await onDay(EMPTY, 0)));

  it('changes nothing until a third of the lifetime is left', async () => {
    assert.equal(await onDay(first, 19), first);
    const next = await onDay(first, 21);
    assert.notEqual(next['tls.crt'], first['tls.crt']);
    assert.equal(next['ca.crt'], first['ca.crt']);
  });

  it('issues what a clock 14 hours behind takes as it is', async () => {
    assert.equal(await onDay(first, -14 / 24), first);
  });

  it('never serves a certificate that the bundle of 20 days before does not trust, over several authorities', async () => {
    const authorities = new Set();
    let keyring = first;
    for (let day = 20; day < 600; day += 20) {
      const next = await onDay(keyring, day);
      assert.ok(isTrusted(next, keyring['ca.crt']), `day ${day}`);
      assert.ok(next['ca.crt'].split('BEGIN').length <= 3, 'expired authorities leave the bundle');
      authorities.add((keyring = next)['ca.key']);
    }
    assert.equal(authorities.size, 3);
  });

  it("adds a replica's name and keeps the others'", async () => {
    const next = await onDay(first, 1, ['vpa-webhook.kube-system.svc', '::1']);
    assert.equal(await onDay(next, 1), next);
    assert.equal(await onDay(next, 1, ['vpa-webhook.kube-system.svc', '::1']), next);
  });

  for (const part of Object.keys(EMPTY)) {
    it(`repairs a damaged ${part}`, async () => {
      const repaired = await onDay({ ...first, [part]: 'damaged' }, 1);
      assert.ok(isTrusted(repaired, repaired['ca.crt']));
      assert.notEqual(repaired[part], 'damaged');
      assert.equal(await onDay(repaired, 1), repaired);
    });
  }

  it('starts afresh when everything has expired', async () => {
    const next = await onDay(first, 400);
    assert.ok(isTrusted(next, next['ca.crt']) && !next['ca.crt'].includes(first['ca.crt']));
  });
});
