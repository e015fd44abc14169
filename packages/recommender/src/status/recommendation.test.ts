import assert from 'node:assert/strict';
import { NO_GATES } from '@snug/core/api';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { holdAtTargets } from '../history/interruption.ts';
import { refreshContainerNames } from '../tracking/container-names.ts';
import { lastingRequestsOf } from '../tracking/pod-sizes.ts';
import { refreshLineUps } from '../tracking/line-ups.ts';
import { slimPod } from '../tracking/slim.ts';
import { Subject } from '../tracking/subject.ts';
import { endStuckHolds } from './group-hold.ts';
import { ignoredSettings } from './ignored-settings.ts';
import { recommend } from './recommendation.ts';

const NOW_MS = Date.UTC(2026, 0, 10);

function subjectWith(annotations, strategy?) {
  const spec = { targetRef: { kind: 'DaemonSet', name: 'agent' }, updatePolicy: { updateMode: 'InPlace' } };
  const subject = new Subject(
    { metadata: { name: 'agent', annotations }, spec },
    DEFAULT_SETTINGS,
    strategy,
    0,
  );
  subject.containerNames = ['app'];
  return subject;
}

function statusWith(cpu) {
  const groups = [{ value: 'small', containerRecommendations: [{ containerName: 'app', target: { cpu } }] }];
  return { nodeGroups: { label: 'pool', groups } };
}

function startedWith(cpu) {
  const { vpa } = subjectWith({ 'snug.vpa/size-by-node-label': 'pool' });
  const subject = new Subject(
    { ...vpa, status: cpu && statusWith(cpu) },
    DEFAULT_SETTINGS,
    undefined,
    NOW_MS,
  );
  return Object.assign(subject, { containerNames: ['app'] });
}

function groupCpu(subject, nowMs = NOW_MS) {
  return recommend(subject, nowMs).nodeGroups?.groups[0]?.containerRecommendations[0].target.cpu;
}

function addHours(model, hours, cpu) {
  for (let minute = hours * -60; minute <= 0; minute++)
    model.addSample('app', { timeMs: NOW_MS + minute * 60_000, pod: 'agent-1', cpu, memory: 100 });
}

/** It runs on the given node, or else is Pending for want of room on `small-1`. */
function daemonPod(nodeName) {
  const nodeSelectorTerms = [
    { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['small-1'] }] },
  ];
  const affinity = {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
  };
  const refusal = {
    type: 'PodScheduled',
    status: 'False',
    reason: 'Unschedulable',
    message: '1 Insufficient cpu.',
  };
  return slimPod({
    metadata: { ownerReferences: [{ kind: 'DaemonSet', controller: true }] },
    spec: { nodeName, affinity, containers: [] },
    status: nodeName ? { phase: 'Running' } : { phase: 'Pending', conditions: [refusal] },
  });
}

function withPod(subject, annotations, cpu) {
  const spec = { containers: [{ name: 'app', resources: { requests: { cpu } } }] };
  const pod = slimPod({
    metadata: { name: 'a', annotations, ownerReferences: [{ controller: true }] },
    spec,
  });
  subject.pods.set('a', { pod });
  return subject;
}

describe("a VPA's status", () => {
  it("holds a figure without history to the flag's cap, unless the policy has its own", () => {
    const targetUnder = (maxAllowed) => {
      const spec = { resourcePolicy: { containerPolicies: [{ containerName: '*', maxAllowed }] } };
      const status = {
        recommendation: { containerRecommendations: [{ containerName: 'app', target: { cpu: '8' } }] },
      };
      const settings = { ...DEFAULT_SETTINGS, cpu: { ...DEFAULT_SETTINGS.cpu, maxAllowed: 2000 } };
      const subject = new Subject({ metadata: { name: 'web' }, spec, status }, settings, undefined, 0);
      return recommend(Object.assign(subject, { containerNames: ['app'] }), 0).containerRecommendations[0]
        .target.cpu;
    };
    assert.deepEqual([targetUnder({}), targetUnder({ cpu: '4' })], ['2', '4']);
  });

  it("keeps a pod's request while history is missing, but not a boosted one", () => {
    const targetWith = (annotations) => {
      const subject = Object.assign(withPod(subjectWith({}), annotations, '3'), { history: 'missing' });
      subject.model.addSample('app', { timeMs: NOW_MS, pod: 'a', cpu: 500 });
      return recommend(subject, NOW_MS).containerRecommendations[0].target.cpu;
    };
    assert.deepEqual([targetWith({}), targetWith({ 'vpaCpuStartupBoost/app': '{}' })], ['3', '587m']);
  });

  it('names a margin for a container that the pods lack', () => {
    const problemsOf = (text) =>
      ignoredSettings(withPod(subjectWith({ 'snug.vpa/memory-margin': text }), {}, '1'));
    assert.deepEqual(problemsOf('10%, app=50%'), []);
    assert.deepEqual(problemsOf('ap=50%'), [
      'snug.vpa/memory-margin names container "ap", but the pods have app.',
    ]);
  });

  it('holds a figure that has no history behind it to new caps', () => {
    const subject = subjectWith({});
    const policy = { containerName: '*', maxAllowed: { cpu: '500m' }, minAllowed: { memory: '2Gi' } };
    const entry = { containerName: 'app', target: { cpu: '2', memory: '1Gi' }, lowerBound: { cpu: '100m' } };
    subject.vpa.spec.resourcePolicy = { containerPolicies: [policy] };
    subject.vpa.status = { recommendation: { containerRecommendations: [entry] } };
    const [{ target, lowerBound }] = recommend(subject, 0).containerRecommendations;
    assert.deepEqual([target, lowerBound], [{ cpu: '500m', memory: '2Gi' }, { cpu: '100m' }]);
  });

  for (const [when, cost, cpuMode, memoryMode] of [
    ['is free', {}, 'InPlace', 'InPlace'],
    ['restarts', { restartsOnResize: true }, 'Recreate', 'Recreate'],
    ['restarts for memory', { restartsOnResize: true, restartsForMemoryOnly: true }, 'InPlace', 'Recreate'],
  ] as const) {
    it(`sizes each node group's CPU for ${cpuMode} when a resize ${when}`, () => {
      const modes = [];
      const state = { addSample() {}, estimate: (_resource, context) => void modes.push(context.mode) };
      const subject = subjectWith(
        { 'snug.vpa/size-by-node-label': 'pool' },
        { name: 'spy', create: () => state },
      );
      Object.assign(subject.model.container('app'), cost);
      for (const model of [subject.model, subject.groupModel('large')])
        model.addSample('app', { timeMs: 0, pod: 'agent-1', cpu: 100, memory: 100 });
      recommend(subject, 0);
      assert.deepEqual(modes, [cpuMode, memoryMode, cpuMode, memoryMode]);
    });
  }

  for (const [name, workloadHours, groupHours, stored, expected] of [
    ['as old as its workload has its own figure', 3, 3, undefined, '126m'],
    ['with a day of its own has too', 72, 25, '600m', '126m'],
    ['that is new stays at the overall figure', 72, 1, undefined, '1168m'],
    ['that has lost its history stays at its last figure', 72, 1, '600m', '600m'],
    ['that has lost its history may grow', 72, 1, '50m', '126m'],
  ] as const) {
    it(`a node group ${name}`, () => {
      const subject = startedWith(stored);
      addHours(subject.model, workloadHours, 1000);
      addHours(subject.groupModel('small'), groupHours, 100);
      assert.equal(groupCpu(subject), expected);
    });
  }

  for (const [name, nodeNames, expected] of [
    ['ends for good once its only pod finds no room', [undefined], '126m'],
    ['stays while another of its pods runs', [undefined, 'small-2'], '1168m'],
    ['ends though a pod of another group runs', [undefined, 'large-1'], '126m'],
  ] as const) {
    it(`the hold of a node group ${name}`, () => {
      const subject = startedWith(undefined);
      addHours(subject.model, 72, 1000);
      addHours(subject.groupModel('small'), 1, 100);
      for (const nodeName of nodeNames) subject.pods.set(`${nodeName}`, { pod: daemonPod(nodeName) });
      endStuckHolds(subject, { get: (node) => ({ metadata: { labels: { pool: node.split('-')[0] } } }) });
      subject.pods.clear();
      assert.equal(groupCpu(subject), expected);
    });
  }

  it('keeps a node group at its own figure before its first sample and while history is missing, and at no later one', () => {
    const subject = startedWith('600m');
    subject.history = 'missing';
    subject.model.addSample('app', { timeMs: NOW_MS, pod: 'agent-2', cpu: 2000, memory: 100 });
    assert.deepEqual([groupCpu(subject), groupCpu(subject, NOW_MS + 3_600_001)], ['600m', undefined]);
    subject.groupModel('small').addSample('app', { timeMs: NOW_MS, pod: 'agent-1', cpu: 100, memory: 100 });
    subject.vpa.status = statusWith('2');
    assert.equal(groupCpu(subject), '600m');
  });

  it('keeps a young node group at its hold when the history is interrupted too', () => {
    const subject = startedWith('600m');
    addHours(subject.model, 72, 1000);
    addHours(subject.groupModel('small'), 1, 100);
    subject.interruption = holdAtTargets(subject, NOW_MS);
    assert.equal(groupCpu(subject), '600m');
  });

  it('goes by the CPU that a pod was allocated, where the runtime reports another', () => {
    const status = {
      name: 'app',
      resources: { requests: { cpu: '2m' } },
      allocatedResources: { cpu: '500m' },
    };
    const cpuWith = (conditions) => {
      const raw = {
        metadata: { ownerReferences: [{ controller: true }] },
        spec: { containers: [{ name: 'app' }] },
      };
      return lastingRequestsOf(
        slimPod({ ...raw, status: { conditions, containerStatuses: [status] } }),
        'app',
      ).cpu;
    };
    assert.deepEqual([cpuWith([]), cpuWith([{ type: 'PodResizeInProgress', status: 'True' }])], [500, 2]);
  });

  it("does not bring back another workload's node groups, once the status is its own again", () => {
    const subject = startedWith('600m');
    subject.disownStatus();
    subject.trustsStatus = true;
    assert.equal(groupCpu(subject), undefined);
  });

  it('names a misspelt annotation, whose warning only a GitOps controller may have seen', () => {
    assert.match(
      ignoredSettings(subjectWith({ 'snug.vpa/pause': 'true' })).join(),
      /snug.vpa\/pause .* did you mean snug.vpa\/paused/,
    );
    assert.match(ignoredSettings(subjectWith({ 'snug.vpa/off': 'true' })).join(), /check its spelling/);
    assert.deepEqual(
      ignoredSettings(subjectWith({ 'snug.vpa/paused': 'true', 'snug.vpa/back-off': '{}' })),
      [],
    );
  });

  for (const text of ['true', ' True']) {
    it(`says that integerCPU: "${text}" needs its flag`, () => {
      const subject = subjectWith({ 'vpa-post-processor.kubernetes.io/app_integerCPU': text });
      assert.match(ignoredSettings(subject).join(), /--cpu-integer-post-processor-enabled/);
    });
  }
});

describe('a container that has left the template', () => {
  for (const [name, published, expected, phase] of [
    ['comes last, and takes no share of the floor', { app: '25m' }, 'server 25m, app 25m'],
    ['shares the floor within its own pod', { app: '1m', log: '1m' }, 'server 25m, app 12m, log 12m'],
    ['does not shrink, since its minAllowed may have gone too', { app: '1' }, 'server 25m, app 1'],
    ['gets no figures if it had none, as when it was Off', { app: undefined }, 'server 25m'],
    ['counts for nothing in a pod that has long finished', { app: '25m' }, 'server 25m', 'Failed'],
  ]) {
    it(name, () => {
      const subject = subjectWith({ 'snug.vpa/size-by-node-label': 'pool' });
      const containerRecommendations = Object.entries(published).flatMap(([containerName, cpu]) =>
        cpu ? [{ containerName, target: { cpu } }] : [],
      );
      subject.vpa.status = {
        recommendation: { containerRecommendations },
        nodeGroups: { label: 'pool', groups: [{ value: 'small', containerRecommendations }] },
      };
      const specOf = (names) => ({ containers: names.map((each) => ({ name: each })) });
      subject.target = { metadata: { name: 'agent' }, template: { spec: specOf(['server']) } };
      for (const [pod, names] of Object.entries({ old: Object.keys(published), new: ['server'] })) {
        const status = { phase: pod === 'old' ? phase : undefined };
        subject.pods.set(pod, {
          pod: {
            metadata: { name: pod, ownerReferences: [{ uid: pod, controller: true }] },
            spec: specOf(names),
            status,
          },
        });
        for (const model of [subject.model, subject.groupModel('small')])
          for (const each of names) model.addSample(each, { timeMs: NOW_MS, pod, cpu: 0, memory: 100 });
      }
      refreshContainerNames(subject, NO_GATES);
      refreshLineUps(subject, NO_GATES, () => true, NOW_MS);
      const overall = recommend(subject, NOW_MS);
      for (const { containerRecommendations: all } of [overall, overall.nodeGroups.groups[0]]) {
        assert.equal(all.map((each) => `${each.containerName} ${each.target.cpu}`).join(', '), expected);
        assert.ok(all.every(({ containerName, target }) => !target.memory === (containerName !== 'server')));
      }
    });
  }
});
