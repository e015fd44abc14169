import assert from 'node:assert/strict';
import { mixIn } from './mixed-clusters.ts';

describe('a mix of clusters', () => {
  for (const [name, past, present, expected] of [
    ['is two values of one label', { cluster: 'dev' }, { cluster: 'prod' }, /filter cluster="prod"$/],
    [
      'also beside a label that agrees',
      { cluster: 'a', cluster_id: '1' },
      { cluster: 'a', cluster_id: '2' },
      /cluster_id="2"$/,
    ],
    [
      'is not a label that was added',
      { cluster_name: 'prod' },
      { cluster: 'eu-1', cluster_name: 'prod' },
      /^$/,
    ],
  ]) {
    it(name, () => {
      const histories = Object.entries({ past, present }).map(([pod, labels]) => ({
        pod,
        clusters: [labels],
      }));
      assert.match(mixIn(histories, (pod) => pod === 'present') ?? '', expected);
    });
  }
});
