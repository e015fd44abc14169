import assert from 'node:assert/strict';
import { NOW, plan, pod } from '../../../../test/fixtures/updates-examples.ts';

describe('a parallel StatefulSet of six', () => {
  const evicting = (podName) => ({
    kind: 'evict',
    podUid: 'gone',
    podName,
    groupKey: 'web-1',
    atMs: NOW,
    changes: [],
    replacementUid: podName,
  });

  for (const [name, leastReplicas, expected, { down, inFlight } = {}] of [
    ['loses its first three without an HPA', undefined, [0, 1, 2]],
    ['or under one that cannot scale it down', 6, [0, 1, 2]],
    ['keeps the tolerance at each size that an HPA may leave', 3, [0, 3]],
    ['counts an open eviction', 3, [3], { down: 0, inFlight: [evicting('web-0')] }],
    ['and an open resize', 3, [3], { down: 0, inFlight: [{ ...evicting('web-0'), kind: 'resize' }] }],
    ['but not a pod that is down by itself', 3, [1, 3], { down: 0 }],
  ]) {
    it(name, () => {
      const pods = [0, 1, 2, 3, 4, 5].map((ordinal) =>
        pod(`web-${ordinal}`, {
          ready: ordinal !== down,
          requests: { cpu: [down, 5].includes(ordinal) ? '300m' : '100m' },
        }),
      );
      const owner = { ordinals: { start: 0, isOrdered: false } };
      const { verdicts } = plan({ pods, owner, inFlight, leastReplicasOf: () => leastReplicas });
      assert.deepEqual(
        verdicts.filter(({ kind }) => kind === 'evict').map((verdict) => verdict.pod.metadata.name),
        expected.map((ordinal) => `web-${ordinal}`),
      );
    });
  }
});
