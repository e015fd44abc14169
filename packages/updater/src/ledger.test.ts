import assert from 'node:assert/strict';
import { FitSnapshot } from '@snug/core/fit';
import { formatBackOff } from '@snug/core/holds';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { ago, NOW, pendingPod, plan, pod, pods, vpa } from '../../../test/fixtures/updates-examples.ts';
import { Ledger } from './ledger.ts';

describe('the ledger', () => {
  it('still awaits a replacement whose own eviction was refused', () => {
    const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
    const before = { vpa: vpa(), pods: pods(3) };
    const [eviction] = plan(before).verdicts;
    ledger.begin('web', eviction, before, NOW);
    const annotations = { vpaObservedContainers: 'app' };
    const replacement = pod('new', { ready: false, requests: { cpu: '300m' }, annotations });
    const after = { ...before, pods: [...before.pods.slice(1), replacement] };
    const evicted = () => ledger.follow('web', after, NOW).inFlight.map(({ podName }) => podName);
    assert.deepEqual(evicted(), ['p0']);
    ledger.begin('web', { ...eviction, pod: replacement }, after, NOW);
    assert.deepEqual(evicted(), ['new']);
    ledger.fail('web', replacement, true, () => ({ reason: 'UpdateFailed', untilMs: NOW + 500 }));
    assert.deepEqual([evicted(), ledger.pendingReplacements], [['p0'], 1]);
  });

  const UNCHANGED = 'ReplacementUnchanged';
  for (const [name, target, requests, expected] of [
    ['has turned downwards', { cpu: '50m', memory: '50Mi' }, undefined, undefined],
    ['is back at the old size', { cpu: '100m', memory: '100Mi' }, undefined, undefined],
    ['has turned for CPU, and gone for memory', { cpu: '50m' }, { cpu: '50m', memory: '100Mi' }, undefined],
    ['is the same', { cpu: '300m', memory: '300Mi' }, { cpu: '50m', memory: '50Mi' }, UNCHANGED],
    [
      'has only moved a little',
      { cpu: '290m', memory: '310Mi' },
      { cpu: '100m', memory: '100Mi' },
      UNCHANGED,
    ],
    [
      'still asks for more memory',
      { cpu: '50m', memory: '300Mi' },
      { cpu: '50m', memory: '100Mi' },
      UNCHANGED,
    ],
  ]) {
    it(`finds ${expected ?? 'no fault'} for a replacement that has not grown, where the target ${name}`, () => {
      const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
      const before = {
        vpa: vpa({ target: { cpu: '300m', memory: '300Mi' } }),
        pods: pods(2, { requests: { cpu: '100m', memory: '100Mi' } }),
      };
      ledger.begin('web', plan(before).verdicts[0], before, NOW);
      const annotations = { vpaObservedContainers: 'app' };
      const replacement = pod('new', { ready: false, requests: requests ?? target, annotations });
      const after = { vpa: vpa({ target }), pods: [before.pods[1], replacement] };
      assert.equal(ledger.follow('web', after, NOW).failure?.reason, expected);
    });
  }

  it('awaits the outcome of an unanswered eviction for as long as the watch is broken', () => {
    const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
    const frozen = { vpa: vpa(), pods: pods(2) };
    const [eviction] = plan(frozen).verdicts;
    const startMs = Date.now();
    ledger.begin('web', eviction, frozen, startMs);
    ledger.fail('web', eviction.pod, false, () => ({ reason: 'UpdateFailed', untilMs: startMs }));
    ledger.prolongDoubts('web', startMs + 30_000);
    const openAfter = (seconds) => ledger.follow('web', frozen, startMs + seconds * 1000).inFlight.length;
    assert.deepEqual([openAfter(34), openAfter(35)], [1, 0]);
  });

  it('finds no fault with a restart whose new pod becomes available after the timeout', () => {
    const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
    const target = {
      kind: 'Deployment',
      metadata: { name: 'web' },
      replicas: 1,
      minReadySeconds: 600,
      rollingOut: true,
    };
    const before = { vpa: vpa({ annotations: { 'snug.vpa/new-pod-first': 'true' } }), pods: pods(1) };
    ledger.begin('web', plan(before).verdicts[0], { ...before, target }, NOW);
    const annotations = { vpaObservedContainers: 'app' };
    const fresh = pod('new', { ageSeconds: -10, requests: { cpu: '300m' }, annotations });
    const after = { ...before, target, pods: [...before.pods, fresh] };
    assert.equal(ledger.follow('web', after, NOW + 11_000).inFlight[0].kind, 'surge');
    const { inFlight, failure } = ledger.follow('web', after, NOW + 610_025);
    assert.deepEqual([inFlight, failure], [[], undefined]);
  });

  it("times a replacement that has no node from the old pod's end", () => {
    const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
    const before = { vpa: vpa(), pods: pods(2) };
    ledger.begin('web', plan(before).verdicts[0], before, NOW);
    const draining = pod('p0', { metadata: { deletionTimestamp: ago(-3600) } });
    const waiting = pendingPod('new', { cpu: '300m' });
    waiting.metadata.annotations = { vpaObservedContainers: 'app' };
    const after = { ...before, pods: [draining, before.pods[1], waiting] };
    const failureAfter = (seconds) => ledger.follow('web', after, NOW + seconds * 1000).failure?.reason;
    assert.deepEqual([1, 601, 4200].map(failureAfter), [undefined, undefined, 'ReplacementNotReady']);
  });

  it("adopts no eviction of a StatefulSet's pod that has been scaled away", () => {
    const ownerReferences = [
      { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: 'db', controller: true },
    ];
    const leaving = pod('db-2', {
      metadata: { ownerReferences, deletionTimestamp: ago(-20) },
      conditions: [{ type: 'DisruptionTarget', status: 'True', reason: 'EvictionByEvictionAPI' }],
    });
    const awaitedAt = (replicas) => {
      const ledger = new Ledger(new FitSnapshot(() => NOW), DEFAULT_UPDATE_SETTINGS);
      const ownersOf = () => [{ replicas, ordinals: { start: 0 } }];
      ledger.adoptEvictions('db', { vpa: vpa(), pods: [leaving], ownersOf }, NOW);
      return ledger.pendingReplacements;
    };
    assert.deepEqual([3, 2].map(awaitedAt), [1, 0]);
  });

  it('remembers that a size is beyond the node when a smaller one is refused too', () => {
    const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
    const snapshot = { vpa: vpa(), pods: pods(1) };
    for (const setback of [{ reason: 'ResizeRefused', isBeyondNode: true }, { reason: 'SizeDenied' }])
      ledger.fail('web', snapshot.pods[0], true, () => ({ ...setback, untilMs: NOW + 1 }));
    const { reason, isBeyondNode } = ledger.follow('web', snapshot, NOW).setbacks.get('p0');
    assert.deepEqual([reason, isBeyondNode], ['SizeDenied', true]);
  });

  it('remembers the sizes that were refused before the latest setback, until their time is up', () => {
    const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
    const snapshot = { vpa: vpa(), pods: pods(1) };
    for (const [reason, change, untilMs = Infinity] of [
      ['ResizeRefused', 'old', 0],
      ['ResizeRefused', 'whole'],
      ['NewPodFirstImpossible', 'surge'],
      ['SizeDenied', 'part'],
      ['ResizeRefused', 'latest'],
    ])
      ledger.fail('web', snapshot.pods[0], true, () => ({ reason, change, untilMs }));
    const { earlier } = ledger.follow('web', snapshot, NOW).setbacks.get('p0');
    assert.deepEqual(
      earlier.map(({ change }) => change),
      ['part', 'whole'],
    );
    ledger.fail('web', snapshot.pods[0], true, () => ({ reason: 'DisruptionBudget', untilMs: NOW }));
    assert.equal(ledger.follow('web', snapshot, NOW).setbacks.get('p0').change, 'latest');
  });

  it('counts a failure once, though the write of its back-off is answered late', () => {
    const ledger = new Ledger({ book() {}, release() {} }, DEFAULT_UPDATE_SETTINGS);
    const before = { vpa: vpa(), pods: pods(2) };
    ledger.begin('web', plan(before).verdicts[0], before, NOW);
    const backOffAt = (nowMs, annotations) => {
      const snapshot = { vpa: vpa({ annotations }), pods: [before.pods[1], pod('missed')] };
      return plan({ ...snapshot, memory: ledger.follow('web', snapshot, nowMs), nowMs }).backOff;
    };
    const first = backOffAt(NOW);
    assert.deepEqual([first.reason, first.untilMs], ['WebhookMissed', NOW + 5000]);
    const { failures, untilMs } = backOffAt(NOW + 6000, { 'snug.vpa/back-off': formatBackOff(first) });
    assert.deepEqual([failures, untilMs], [1, NOW + 5000]);
  });
});
