import assert from 'node:assert/strict';
import { ago, NOW, pod } from '../../../../test/fixtures/updates-examples.ts';
import { leavingAmong } from './departures.ts';

describe('the pods whose room in a quota a new pod may wait for', () => {
  const ending = (name, overdueSeconds, owner?) =>
    pod(name, { owner, metadata: { deletionTimestamp: ago(overdueSeconds) } });
  for (const [name, pods, kind, expected] of [
    ['are those that end', [pod('a'), ending('b', -20)], 'ReplicaSet', ['b']],
    [
      'also in the ReplicaSet that a rollout empties',
      [pod('a'), ending('b', -20, 'web-0')],
      'ReplicaSet',
      ['b'],
    ],
    ['and none that hangs', [pod('a'), ending('b', 31)], 'ReplicaSet', []],
    ['are none in a scale-up', [pod('a'), pod('b', { owner: 'web-0' })], 'ReplicaSet', []],
    ['may be any, before the deletion is seen', [pod('a'), pod('b')], 'ReplicaSet', ['a', 'b']],
    ['but not for an owner that may exceed its replicas', [pod('a'), pod('b')], 'CloneSet', []],
  ]) {
    it(name, () => {
      const maker = { kind, metadata: { uid: 'web-1' }, replicas: 2 };
      assert.deepEqual(
        leavingAmong(pods, maker, NOW).map(({ metadata }) => metadata.name),
        expected,
      );
    });
  }
});
