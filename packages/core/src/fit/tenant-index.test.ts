import assert from 'node:assert/strict';
import { pod } from '../../../../test/fixtures/fit-examples.ts';
import { TenantIndex } from './tenant-index.ts';

describe('the index of pods by label', () => {
  it('drops the labels of pods that are gone, and still finds the rest', () => {
    const index = new TenantIndex();
    const tenantWith = (key) => ({ pod: pod(key, { metadata: { labels: { [key]: 'x' } } }) });
    const selectedBy = (key) =>
      index.selectedBy({ selector: { matchLabels: { [key]: 'x' } }, namespaces: ['shop'] });
    const lasting = tenantWith('lasting');
    index.toggle(lasting, true);
    for (let run = 0; run < 500; run++) {
      const passing = tenantWith(`run-${run}`);
      index.toggle(passing, true);
      assert.deepEqual([selectedBy(`run-${run}`), selectedBy('lasting')], [[passing], [lasting]]);
      index.toggle(passing, false);
    }
    assert.ok(index.byLabel.size <= 64, `${index.byLabel.size} labels are indexed`);
  });
});
