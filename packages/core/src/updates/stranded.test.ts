import assert from 'node:assert/strict';
import { ago, NOW, pendingPod, plan, pod, vpa } from '../../../../test/fixtures/updates-examples.ts';
import { conditionsOf } from './conditions.ts';
import { nextChangeMs } from './plan.ts';

function planWith({
  cause = '1 Insufficient cpu.',
  seconds = 601,
  cpu = '300m',
  siblingCpu = '300m',
  ...vpaOptions
}) {
  const pending = pendingPod('b', { cpu });
  pending.metadata.creationTimestamp = ago(seconds);
  pending.status.conditions[0].message = `0/1 nodes are available: ${cause}`;
  return plan({ vpa: vpa(vpaOptions), pods: [pod('a', { requests: { cpu: siblingCpu } }), pending] });
}

describe('a Pending pod that would get no less', () => {
  const STRANDED = 'False PendingAtTarget';
  for (const [name, given, expected] of [
    ['is told of', {}, STRANDED],
    ['also for memory', { cause: '1 Insufficient memory.' }, STRANDED],
    ['also in place', { mode: 'InPlaceOrRecreate' }, STRANDED],
    ['also below its target', { cpu: '200m', lowerBound: { cpu: '10m' } }, STRANDED],
    ['before a sibling within its bounds', { siblingCpu: '100m', lowerBound: { cpu: '10m' } }, STRANDED],
    ['before a sibling that waits for it', { siblingCpu: '100m', policy: { minReplicas: 1 } }, STRANDED],
    ['is not while a node may be coming', { seconds: 599 }, 'True UpToDate'],
    ['nor when its size is not the cause', { cause: '1 Insufficient nvidia.com/gpu.' }, 'True UpToDate'],
    ['nor in mode Off', { mode: 'Off' }, 'True ModeOff'],
  ]) {
    it(name, () => {
      const { status, reason } = conditionsOf(planWith(given)).at(-1);
      assert.equal(`${status} ${reason}`, expected);
    });
  }

  it('is looked at again when its time is up', () => {
    assert.equal(nextChangeMs(planWith({ seconds: 599 }), NOW), NOW + 1000);
  });
});
