import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, snug } from '../../support/index.ts';

describe('flags that contradict one another', function () {
  this.timeout(60_000);
  const folder = mkdtempSync(join(tmpdir(), 'snug-flags-'));
  const KUBECONFIG = join(folder, 'kubeconfig');
  let nowhere: string;
  before(async () => {
    nowhere = `https://127.0.0.1:${await freePort()}`;
    const config = {
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'c' } }],
      clusters: [{ name: 'c', cluster: { server: nowhere } }],
      users: [{ name: 'c', user: {} }],
    };
    writeFileSync(KUBECONFIG, JSON.stringify(config));
  });
  after(() => rmSync(folder, { recursive: true }));

  for (const [line, message] of [
    ['report --prometheus-address=NOWHERE --username=a --prometheus-bearer-token=b', /Give only one of/],
    ['recommender --use-external-metrics', /needs --external-metrics-cpu-metric/],
    ['updater --vpa-object-namespace=a --ignored-vpa-object-namespaces=b', /not both/],
    ['updater --leader-elect --leader-elect-renew-deadline=20s', /under the lease duration/],
  ] as const) {
    it(`are wrong usage in ${line}`, async () => {
      const { code, stderr } = await snug(line.replace('NOWHERE', nowhere).split(' '), { KUBECONFIG });
      assert.match(stderr, message);
      assert.equal(code, 2);
    });
  }
});
