import assert from 'node:assert/strict';
import { NO_GATES } from '../api/index.ts';
import { NOW, oomKilled, plan, pod, vpa } from '../../../../test/fixtures/updates-examples.ts';
import { conditionsOf } from './conditions.ts';
import { nextChangeMs } from './plan.ts';

const SIZE = { cpu: '100m', memory: '400Mi' };

function underHpa({ resource = 'memory', mode = 'Recreate', ...kill }) {
  return plan({
    vpa: vpa({ mode, target: { ...SIZE, memory: '1Gi' }, policy: { minReplicas: 1 } }),
    pods: [pod('a', { requests: SIZE, limits: { memory: '400Mi' }, ...oomKilled(kill) })],
    sizingContextOf: () => ({ gates: NO_GATES, utilisationMetrics: [{ hpaName: 'web', resource }] }),
  });
}

function withKilledSidecar(containerPolicies) {
  const spec = { initContainers: [{ name: 'proxy', restartPolicy: 'Always' }] };
  const killed = pod('a', { requests: SIZE, spec, ready: false });
  killed.status.initContainerStatuses = [{ name: 'proxy', ...oomKilled().containerStatus }];
  return plan({
    vpa: vpa({ target: SIZE, spec: { resourcePolicy: { containerPolicies } } }),
    pods: [killed],
  });
}

describe('an OOM kill that Snug leaves alone', () => {
  const BY_HPA = /^False OOMNotCured Container app of pod a .* left to HorizontalPodAutoscaler web/;
  for (const [name, made, expected] of [
    ['is told of under an HPA on memory', () => underHpa({}), BY_HPA],
    ['also in place', () => underHpa({ mode: 'InPlaceOrRecreate' }), BY_HPA],
    ['also between two kills', () => underHpa({ running: true, secondsAgo: 599 }), BY_HPA],
    ['but not for ever', () => underHpa({ running: true, secondsAgo: 600 }), /^True UpToDate/],
    ['is cured under an HPA on CPU', () => underHpa({ resource: 'cpu' }), /^False Updating/],
    ['is told of for a sidecar', () => withKilledSidecar([]), /^False OOMNotCured .* policy names it/],
    [
      'but not for one that is switched off',
      () => withKilledSidecar([{ containerName: 'proxy', mode: 'Off' }]),
      /^True UpToDate/,
    ],
  ]) {
    it(name, () => {
      const { status, reason, message } = conditionsOf(made()).at(-1);
      assert.match(`${status} ${reason} ${message}`, expected);
    });
  }

  it('is looked at again when it is old enough to forget', () => {
    assert.equal(nextChangeMs(underHpa({ running: true, secondsAgo: 599 }), NOW), NOW + 1000);
  });
});
