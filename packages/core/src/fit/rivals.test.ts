import assert from 'node:assert/strict';
import { node, pod, snapshotOf } from '../../../../test/fixtures/fit-examples.ts';
import { findPlaceAfterEviction, replacementOf } from './index.ts';

describe('the room that an eviction frees on a full node', () => {
  const old = pod('old', { cpu: '2', on: 'a' });
  const replacement = replacementOf(old, { app: { requests: { cpu: '1500m' } } });
  for (const [name, rival, expected] of [
    ['goes to a Pending pod', { cpu: '1' }, 'unfit'],
    ['may hold both', { cpu: '500m' }, 'fits'],
    ['not to one that is too large', { cpu: '3' }, 'fits'],
    ['nor to one for other nodes', { cpu: '1', nodeSelector: { pool: 'gpu' } }, 'fits'],
    ['nor to one of lower priority', { cpu: '1', priority: -1 }, 'fits'],
    ['may go to a sibling', { cpu: '1', app: 'web' }, 'fits'],
  ]) {
    it(name, () => {
      const others = [
        pod('other', { cpu: '2', on: 'a' }),
        pod('rival', Object.assign({ app: 'batch' }, rival)),
      ];
      const snapshot = snapshotOf([node('a')], [old, ...others]);
      // The second answer shows that the first left the snapshot as it was.
      const kinds = [1, 2].map(() => findPlaceAfterEviction(snapshot, replacement).kind);
      assert.deepEqual(kinds, [expected, expected]);
    });
  }
});
