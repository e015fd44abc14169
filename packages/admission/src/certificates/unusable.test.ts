import assert from 'node:assert/strict';
import { issueAuthority, issueServing } from '../../../../test/support/certificates.ts';
import { whyUnusable } from './unusable.ts';

const [NOW, DAY] = [Date.UTC(2027, 0, 6), 86_400_000];

describe('a certificate for a day', () => {
  let cert;
  before(async () => {
    ({ cert } = await issueServing(
      await issueAuthority(NOW, DAY),
      ['vpa-webhook.snug.svc', '127.0.0.1'],
      NOW,
      DAY,
    ));
  });

  for (const [name, hosts, atMs, expected] of [
    ['serves its name', ['vpa-webhook.snug.svc'], NOW, /^$/],
    ['or one address of several', ['10.0.0.1', '127.0.0.1'], NOW, /^$/],
    [
      'but no other namespace',
      ['vpa-webhook.ops.svc'],
      NOW,
      /not for vpa-webhook.ops.svc, but for DNS:vpa-webhook.snug.svc/,
    ],
    ['nor two days later', [], NOW + 2 * DAY, /expired at 2027-01-07/],
    ['nor two days before', [], NOW - 2 * DAY, /not valid before/],
  ]) {
    it(name, () => assert.match(whyUnusable(cert, hosts, atMs) ?? '', expected));
  }
});
