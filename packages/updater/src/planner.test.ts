import assert from 'node:assert/strict';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { NOW, pod, vpa } from '../../../test/fixtures/updates-examples.ts';
import { Planner } from './planner.ts';

/** Pod `a` could be resized but for another VPA's replacement, and `b` can only be evicted. One may go at a time. */
function plannerOf({ admissionProblem, dryRun = false } = {}) {
  const target = vpa({ mode: 'InPlaceOrRecreate' });
  // The planner reads the real clock, by which the pods must have started.
  const ageSeconds = (NOW - Date.now()) / 1000 + 3600;
  const pods = [
    pod('a', { ageSeconds }),
    pod('b', { ageSeconds, containerStatus: { resources: undefined } }),
  ];
  const owner = { apiVersion: 'apps/v1', metadata: { name: 'web' }, replicas: 2 };
  const quota = {
    metadata: { name: 'team', namespace: 'shop' },
    spec: { hard: { 'requests.cpu': '1' } },
    status: { hard: { 'requests.cpu': '1' }, used: { 'requests.cpu': '600m' } },
  };
  return new Planner({
    config: { settings: { ...DEFAULT_UPDATE_SETTINGS, dryRun } },
    sources: {
      targets: { vpas: new Map([['web', target]]) },
      snapshotOf: () => ({
        vpa: target,
        pods,
        target: { ...owner, kind: 'Deployment' },
        ownersOf: () => [{ ...owner, kind: 'ReplicaSet' }],
      }),
      sizing: { quotasIn: () => [quota] },
      fit: {},
    },
    ledger: {
      has: () => false,
      follow: () => undefined,
      awaitedIn: () => [pod('other', { requests: { cpu: '300m' } })],
      bookedOn: () => [],
    },
    proof: { problemOf: () => admissionProblem },
    usagePatches: { obstacleFor: () => undefined },
    queueProblem: () => undefined,
    watchProblem: () => undefined,
  });
}

const reasonsOf = (planner) => planner.review('web').shown.verdicts.map(({ reason }) => reason);

describe('the planner', () => {
  it('keeps asking for a proof of admission for a pod that got its turn from a sibling', () => {
    const planner = plannerOf({ admissionProblem: 'The webhook is down.' });
    assert.deepEqual(reasonsOf(planner), ['AwaitingReplacement', 'AdmissionUnavailable']);
    assert.deepEqual(planner.subjectOf('web').podLabels, { app: 'web' });
  });

  it('passes no turn on in a dry run, which would show more pods going than may', () => {
    assert.deepEqual(reasonsOf(plannerOf({ dryRun: true })), ['DryRun', 'ToleranceReached']);
  });
});
