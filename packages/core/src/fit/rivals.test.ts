import assert from 'node:assert/strict';
import {
  ago,
  apartFrom,
  node,
  owner,
  pod,
  snapshotOf,
  spreadOver,
} from '../../../../test/fixtures/fit-examples.ts';
import { findPlaceAfterEviction, Misfits, replacementOf } from './index.ts';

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

describe('a replacement with a priority, that needs the room of its old pod', () => {
  const stateful = { metadata: { ownerReferences: owner('StatefulSet') } };
  const ending = { metadata: { deletionTimestamp: ago(0) } };
  for (const [name, own, neighbour, expected, elsewhere] of [
    ['would preempt a lesser pod', {}, {}, 'neighbour'],
    ['but not its equal', {}, { priority: 1000 }, undefined],
    ['nor one that frees too little', {}, { cpu: '1' }, undefined],
    ['nor under the policy Never', { preemptionPolicy: 'Never' }, {}, undefined],
    ['nor if it is made once the old pod has gone', stateful, {}, undefined],
    ['nor if the old pod keeps it off that node', { affinity: apartFrom('web') }, {}, undefined],
    ['harms no placeholder', {}, { priority: -1 }, undefined],
    ['nor a pod that ends anyway', {}, ending, undefined],
    ["takes another node's placeholder first", {}, {}, undefined, { priority: -1 }],
    ['or its free room', {}, {}, undefined, { cpu: '2500m' }],
  ]) {
    it(name, () => {
      const old = pod('old', { cpu: '2', on: 'a', priority: 1000, ...own });
      const snapshot = snapshotOf(
        [node('a'), node('b')],
        [
          old,
          pod('neighbour', { cpu: '2', on: 'a', app: 'batch', ...neighbour }),
          pod('far', { cpu: '4', on: 'b', app: 'batch', priority: 1000, ...elsewhere }),
          ...(neighbour.cpu ? [pod('rest', { cpu: '1', on: 'a', app: 'rest', priority: 1000 })] : []),
        ],
      );
      const place = findPlaceAfterEviction(
        snapshot,
        replacementOf(old, { app: { requests: { cpu: '1500m' } } }),
      );
      assert.deepEqual([place.kind, place.victim?.metadata.name], ['fits', expected]);
    });
  }

  for (const [zones, expected] of [
    [
      ['roomy', 'roomy', 'full'],
      [undefined, undefined, 'neighbour'],
    ],
    [
      ['roomy', 'full'],
      [undefined, 'neighbour'],
    ],
  ]) {
    it(`preempts only in the full zone, under a hard spread over ${zones.join(', ')}`, () => {
      const topologySpreadConstraints = spreadOver('zone');
      const olds = zones.map((on, index) =>
        pod(`old-${index}`, { cpu: '2', on, priority: 1000, topologySpreadConstraints }),
      );
      const snapshot = snapshotOf(
        [node('roomy', { cpu: '16', labels: { zone: 'a' } }), node('full', { labels: { zone: 'b' } })],
        [...olds, pod('neighbour', { cpu: '2', on: 'full', app: 'batch' })],
      );
      const misfits = new Misfits(snapshot);
      const victims = olds.map((old) => findPlaceAfterEviction(snapshot, replacementOf(old), misfits).victim);
      assert.deepEqual(
        victims.map((victim) => victim?.metadata.name),
        expected,
      );
    });
  }
});
