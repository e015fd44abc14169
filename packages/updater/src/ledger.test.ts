import assert from 'node:assert/strict';
import { formatBackOff } from '@snug/core/holds';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { NOW, plan, pod, pods, vpa } from '../../../test/fixtures/updates-examples.ts';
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
