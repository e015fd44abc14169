import assert from 'node:assert/strict';
import { batchPodPattern, pastPodTest, podLabelsOf, podLabelsQuery } from './past-pods.ts';

const LONG = 'a'.repeat(52);

function isOwn(kind, name, pod, seriesLabels = {}) {
  const workload = { selector: { matchLabels: { 'app.kubernetes.io/name': 'web' } } };
  const subject = { vpa: { spec: { targetRef: { kind, name } } }, workload, pods: new Map([['live', {}]]) };
  return pastPodTest(subject)(pod, [podLabelsOf(seriesLabels, 'pod_label_')]);
}

describe("the query for past pods' labels", () => {
  for (const [query, expected, namespaceLabel = 'ns'] of [
    ['kube_pod_labels', 'kube_pod_labels{ns="shop",}[7200s]'],
    [' up{job="pods"}[8d] ', 'up{ns="shop",job="pods"}[8d]'],
    ['up{job="pods"}', 'up{job="pods"}[7200s]', 'k8s.namespace.name'],
    ['up or down', '(up or down)[7200s:60s]'],
    ['(up or down)[1d:5m]', '(up or down)[1d:5m]'],
  ]) {
    it(`counts ${expected} for ${query}`, () => {
      const options = {
        podLabels: { query, namespaceLabel },
        lengthMs: 7_200_000,
        resolutionMs: 60_000,
      };
      assert.equal(podLabelsQuery(options, 'shop'), `count_over_time(${expected})`);
    });
  }
});

describe('a pod in Prometheus', () => {
  const labelled = { pod_label_app_kubernetes_io_name: 'web' };
  for (const [name, expected, ...rest] of [
    ["is a Deployment's", true, 'Deployment', 'web', 'web-5d8f7c9b6d-x2x4z'],
    [
      "is not that of a longer name's Deployment, whatever its labels",
      false,
      'Deployment',
      'web',
      'web-ui-5d8f7c9b6d-x2x4z',
      labelled,
    ],
    ["is a Deployment's, with its prefix cut short", true, 'Deployment', LONG, `${LONG}-5d8f7x2x4z`],
    ["is not a sibling's, with its prefix cut short", false, 'Deployment', LONG, `${LONG}-v2-5dx2x4z`],
    [
      "is not a sibling DaemonSet's, with its prefix cut short",
      false,
      'DaemonSet',
      LONG,
      `${LONG}-v2-bcx2x4z`,
    ],
    ["is a DaemonSet's, with its name cut short", true, 'DaemonSet', LONG + LONG, `${'a'.repeat(58)}x2x4z`],
    ["is a CronJob's, with its minute cut short", true, 'CronJob', LONG, `${LONG}-29012x2x4z`],
    ["is not a Deployment's for a CronJob of that name", false, 'Deployment', 'web', 'web-29972265-x2x4z'],
    ["nor a CronJob's for a hash of digits", false, 'CronJob', 'web', 'web-5847968457-x2x4z'],
    ["is a CronJob's in 2027", true, 'CronJob', 'web', 'web-30000001-x2x4z'],
    ['does not match a dot in the name loosely', false, 'DaemonSet', 'a.b', 'axb-x2x4z'],
    ["is a StatefulSet's", true, 'StatefulSet', 'db', 'db-12'],
    ["is a CronJob's", true, 'CronJob', 'backup', 'backup-29012345-x2x4z'],
    ["is an indexed Job's", true, 'Job', 'train', 'train-3-x2x4z'],
    [
      "is a custom kind's, by a label that Prometheus has respelt",
      true,
      'Rollout',
      'web',
      'anything',
      labelled,
    ],
    ["is not a custom kind's without that label", false, 'Rollout', 'web', 'web-5d8f7c9b6d-x2x4z'],
    ["is the target's while it lives", true, 'Rollout', 'web', 'live'],
  ]) {
    it(name, () => assert.equal(isOwn(...rest), expected));
  }

  it("is a custom kind's, by a label that kube-state-metrics has put in snake case", () => {
    const workload = { selector: { matchLabels: { appName: 'web' } } };
    const subject = {
      vpa: { spec: { targetRef: { kind: 'Rollout', name: 'web' } } },
      workload,
      pods: new Map(),
    };
    assert.equal(pastPodTest(subject)('anything', [podLabelsOf({ label_app_name: 'web' }, 'label_')]), true);
  });
});

describe("the pods that a custom kind's query names", () => {
  const rollout = {
    vpa: { spec: { targetRef: { kind: 'Rollout', name: 'web' } } },
    workload: { selector: { matchLabels: { app: 'web' } } },
    pods: new Map([['live.1', {}]]),
  };
  const labelled = (app, ...names) => names.map((name) => [name, [{ app }]]);

  it('are its own, present and past', () => {
    const labelsByPod = new Map([...labelled('web', 'past'), ...labelled('db', 'other')]);
    assert.equal(batchPodPattern([rollout], labelsByPod), 'live\\.1|past');
  });

  it('are all of the namespace, where the list would be too long for a query', () => {
    const names = Array.from({ length: 300 }, (_, index) => LONG + index);
    assert.equal(batchPodPattern([rollout], new Map(labelled('web', ...names))), undefined);
  });
});
