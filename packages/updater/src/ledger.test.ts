import assert from 'node:assert/strict';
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
});
