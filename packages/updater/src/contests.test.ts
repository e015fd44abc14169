import assert from 'node:assert/strict';
import { replacementOf } from '@snug/core/fit';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import {
  ago,
  daemon,
  HOST,
  node,
  NOW,
  owner,
  pod,
  snapshotOf,
  times,
} from '../../../test/fixtures/fit-examples.ts';
import { vpa } from '../../../test/fixtures/updates-examples.ts';
import { Contests } from './contests.ts';
import { Ledger } from './ledger.ts';

const evictionOf = (old, cpu, more = {}) => ({
  kind: 'evict',
  reason: 'BelowLowerBound',
  pod: old,
  changes: [],
  urgency: 2.5,
  replacement: replacementOf(old, { app: { requests: { cpu } } }),
  nodeName: old.spec.nodeName,
  ...more,
});

describe('an eviction whose replacement could take the room that another awaits', () => {
  const large = pod('large', { cpu: '600m', on: 'wide', app: 'large' });
  const small = pod('small', { cpu: '100m', on: 'narrow', app: 'small' });
  let fit, ledger, contests, hasTurn;
  const obstacleTo = (action = evictionOf(small, '300m'), key = 'small') =>
    contests.judgeFor(key, NOW)(action);

  beforeEach(() => {
    fit = snapshotOf([node('wide', { cpu: '1' }), node('narrow', { cpu: '350m' })], [large, small]);
    ledger = new Ledger(fit, DEFAULT_UPDATE_SETTINGS);
    ledger.begin('large', evictionOf(large, '900m'), { vpa: vpa(), pods: [large] }, NOW);
    hasTurn = true;
    contests = new Contests({ fit, ledger, turns: { isGranted: () => hasTurn } });
  });

  it('is held from its first turn until the other has a node', () => {
    const reasons = [false, true, false].map((isGranted) => {
      hasTurn = isGranted;
      return obstacleTo()?.reason;
    });
    assert.deepEqual(reasons, [undefined, 'AwaitingReplacement', 'AwaitingReplacement']);
    const placed = pod('next', { cpu: '900m', on: 'wide', app: 'large' });
    fit.removePod('shop/large');
    fit.setPod(placed);
    ledger.follow('large', { vpa: vpa(), pods: [placed] }, NOW);
    assert.equal(obstacleTo(), undefined);
  });

  it("is held too where the other awaits the room of its predecessor's sibling", () => {
    ledger.forget('large');
    const gone = pod('gone', { cpu: '600m', on: 'elsewhere', app: 'large' });
    const leaving = {
      ...large,
      metadata: { ...large.metadata, deletionTimestamp: new Date(NOW).toISOString() },
    };
    ledger.begin('large', evictionOf(gone, '900m'), { vpa: vpa(), pods: [gone, leaving] }, NOW);
    ledger.follow('large', { vpa: vpa(), pods: [leaving, pod('next', { cpu: '900m', app: 'large' })] }, NOW);
    assert.match(obstacleTo().message, /replacement of pod shop\/gone must have a node first/);
  });

  it("moves the other's booking if it does take that room, so that a resize leaves the last node alone", () => {
    fit.setNode(node('spare', { cpu: '1' }));
    ledger.begin('small', evictionOf(small, '300m'), { vpa: vpa(), pods: [small] }, NOW);
    const placed = pod('next', { cpu: '300m', on: 'wide', app: 'small' });
    fit.setPod(placed);
    ledger.follow('small', { vpa: vpa(), pods: [placed] }, NOW);
    assert.deepEqual(
      ['wide', 'narrow', 'spare'].map((name) => ledger.bookedOn(name).length),
      [0, 0, 1],
    );
    assert.equal(fit.hosts.get('spare').load.requested.cpu, 900);
  });

  for (const [name, lose] of [
    ['cordoned', () => fit.setNode(node('wide', { cpu: '1', unschedulable: true }))],
    ['deleted', () => fit.removeNode('wide')],
  ]) {
    it(`sees the other's booking move once its node is ${name}`, () => {
      fit.setNode(node('spare', { cpu: '1' }));
      lose();
      ledger.follow('small', { vpa: vpa(), pods: [small] }, NOW);
      assert.deepEqual(
        ['wide', 'spare'].map((nodeName) => ledger.bookedOn(nodeName).length),
        [0, 1],
      );
    });
  }

  const evicted = (kind, overdueSeconds = -20, reason = 'EvictionByEvictionAPI') => ({
    ...large,
    metadata: { ...large.metadata, ownerReferences: owner(kind), deletionTimestamp: ago(overdueSeconds) },
    status: { conditions: [{ type: 'DisruptionTarget', status: 'True', reason }] },
  });
  const pending = pod('next', {
    cpu: '900m',
    app: 'large',
    metadata: { creationTimestamp: ago(1), annotations: { vpaObservedContainers: 'app' } },
  });
  for (const [name, pods, expected] of [
    ["is still held for a StatefulSet's pod that ends", [evicted('StatefulSet')], 'AwaitingReplacement'],
    ["and for a Deployment's new pod", [evicted('ReplicaSet'), pending], 'AwaitingReplacement'],
    ['but not for one that has hung for long', [evicted('StatefulSet', 600)], undefined],
    ['nor one that was not evicted', [evicted('StatefulSet', -20, 'DeletionByTaintManager')], undefined],
  ]) {
    it(`after a restart, ${name}`, () => {
      ledger.forget('large');
      ledger = new Ledger(fit, DEFAULT_UPDATE_SETTINGS);
      contests = new Contests({ fit, ledger, turns: { isGranted: () => true } });
      const snapshot = { vpa: vpa({ target: { cpu: '900m' } }), pods };
      ledger.adopt('large', pods, NOW);
      ledger.adoptEvictions('large', snapshot, NOW);
      ledger.follow('large', snapshot, NOW);
      const due = {
        ...small,
        metadata: { ...small.metadata, ownerReferences: owner('StatefulSet', 'small') },
      };
      assert.equal(obstacleTo(evictionOf(due, '300m'))?.reason, expected);
    });
  }

  it('is told when the booking lapses, and not when its pod has come', () => {
    const lapsesWith = (pods, nowMs) => {
      let lapses = 0;
      const own = new Ledger(fit, DEFAULT_UPDATE_SETTINGS, () => lapses++);
      own.begin('large', evictionOf(large, '900m'), { vpa: vpa(), pods: [large] }, NOW);
      own.follow('large', { vpa: vpa(), pods }, nowMs);
      return lapses;
    };
    const placed = pod('next', { cpu: '900m', on: 'wide', app: 'large', status: { conditions: [] } });
    assert.deepEqual([lapsesWith([placed], NOW), lapsesWith([], NOW + 600_000)], [0, 1]);
  });

  it('goes ahead for a pod that is down after an OOM kill', () => {
    const down = { ...small, status: {} };
    assert.equal(obstacleTo(evictionOf(down, '300m', { reason: 'OutOfMemory' })), undefined);
  });

  it('keeps less urgent ones from taking the place of the replacement that it waited for', () => {
    assert.ok(obstacleTo());
    ledger.forget('large');
    const obstacleAt = (urgency) => obstacleTo(evictionOf(large, '900m', { urgency }), 'large');
    assert.match(obstacleAt(1.9).message, /^Pod shop\/small is more urgent and goes first/);
    assert.equal(obstacleAt(2.1), undefined);
  });

  it('lets a sibling with another claim go in its place', () => {
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const [held, free] = ['wide', 'narrow'].map((on) =>
      pod(`db-${on}`, { cpu: '10m', on, app: 'db', nodeSelector: { [HOST]: on }, volumes }),
    );
    for (const each of [held, free]) fit.setPod(each);
    const judge = contests.judgeFor('db', NOW);
    const reasons = [held, free].map((each) => judge(evictionOf(each, '200m'))?.reason);
    assert.deepEqual(reasons, ['AwaitingReplacement', undefined]);
  });

  it("lets a daemon on another node go in its sibling's place", () => {
    const daemons = ['wide', 'narrow'].map((on) => daemon(`agent-${on}`, { cpu: '10m', on }));
    for (const each of daemons) fit.setPod(each);
    const judge = contests.judgeFor('agent', NOW);
    const reasons = daemons.map((each) => judge(evictionOf(each, '200m'))?.reason);
    assert.deepEqual(reasons, ['AwaitingReplacement', undefined]);
  });

  it('is checked again the later, the more VPAs are held', () => {
    const waitsMs = times(1000, (index) => obstacleTo(undefined, `vpa-${index}`).untilMs - NOW);
    assert.deepEqual([waitsMs[0], waitsMs.at(-1)], [2000, 20_000]);
  });
});
