import assert from 'node:assert/strict';
import { ago, NOW, pod } from '../../../../test/fixtures/updates-examples.ts';
import { awaitedAmong, leavingAmong } from './departures.ts';

describe('the pods whose room in a quota a new pod waits for, by choice and if it is refused anyway', () => {
  const conditions = [{ type: 'DisruptionTarget', status: 'True', reason: 'EvictionByEvictionAPI' }];
  const evicted = (name, leftSeconds = 20, more = {}) =>
    pod(name, { conditions, metadata: { deletionTimestamp: ago(-leftSeconds) }, ...more });
  for (const [name, pods, expected, kind = 'ReplicaSet'] of [
    ['an evicted one', [pod('a'), evicted('b')], ['b', 'b']],
    ['a deleted one', [pod('a'), evicted('b', 20, { conditions: [] })], ['', 'b']],
    [
      'one of the ReplicaSet that a rollout empties',
      [pod('a'), evicted('b', 20, { owner: 'web-0' })],
      ['', 'b'],
    ],
    ['one that hangs', [pod('a'), evicted('b', -5)], ['', 'b']],
    ['one that was given long', [pod('a'), evicted('b', 600)], ['', 'b']],
    ['all at once', [evicted('a'), evicted('b')], ['', 'ab']],
    ['none in a scale-up', [pod('a'), pod('b', { owner: 'web-0' })], ['', '']],
    ['any, before the deletion is seen', [pod('a'), pod('b')], ['ab', 'ab']],
    ['but none of an owner that may exceed its replicas', [pod('a'), pod('b')], ['', ''], 'CloneSet'],
  ]) {
    it(name, () => {
      const maker = { kind, metadata: { uid: 'web-1' }, replicas: 2 };
      const namesOf = (some) => some.map(({ metadata }) => metadata.name).join('');
      assert.deepEqual([awaitedAmong(pods, maker, NOW), leavingAmong(pods, maker)].map(namesOf), expected);
    });
  }
});
