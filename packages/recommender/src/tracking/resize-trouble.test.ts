import assert from 'node:assert/strict';
import {
  DEFAULT_SETTINGS,
  explainCheckpoint,
  parseCheckpoint,
  restoreCheckpoint,
  saveCheckpoint,
} from '@snug/core/estimation';
import { ADAPTIVE } from '@snug/core/adaptive';
import { DAY_MS, MINUTE_MS } from '@snug/core/units';
import { Observer } from './observer.ts';
import { expectsEvictions, NO_RESIZE_TROUBLE, resizeTroubleOf } from './resize-trouble.ts';
import { slimPod } from './slim.ts';
import { Subject } from './subject.ts';

const podWith = (status) =>
  slimPod({
    metadata: { name: 'web-1', uid: '1', ownerReferences: [{ controller: true }] },
    spec: { containers: [{ name: 'app' }] },
    status: { phase: 'Running', containerStatuses: [{ name: 'app', resources: {} }], ...status },
  });
const resizable = podWith({});
const onOldNode = podWith({ containerStatuses: [{ name: 'app' }] });
const justStarted = podWith({ containerStatuses: [{ name: 'app' }], startTime: '2100-01-01T00:00:00Z' });
const starting = podWith({ phase: 'Pending', containerStatuses: undefined });
const refused = podWith({ conditions: [{ type: 'PodResizePending', status: 'True', reason: 'Deferred' }] });
const observer = new Observer({
  gates: {},
  view: { evictionsOf: () => [] },
  metrics: { countResourceRead() {} },
});

describe('resizes that would end as evictions', () => {
  for (const [name, mode, pods, expected] of [
    ['a pod that can be resized', 'InPlaceOrRecreate', [starting, resizable], false],
    ['a node that cannot resize', 'InPlaceOrRecreate', [onOldNode], true],
    ['its replacement, while that starts', 'InPlaceOrRecreate', [onOldNode, starting], true],
    ['a first status without resources', 'InPlaceOrRecreate', [onOldNode, resizable], false],
    ['such a status of the only pod', 'InPlaceOrRecreate', [resizable, justStarted], false],
    ['unless the pod before had none either', 'InPlaceOrRecreate', [onOldNode, justStarted], true],
    ['the replacement of a pod whose node was full', 'InPlaceOrRecreate', [refused, resizable], true],
    ['a mode that never evicts', 'InPlace', [refused], false],
  ] as const) {
    it(`are ${expected ? '' : 'not '}expected for ${name}`, () => {
      const vpa = { metadata: { name: 'web' }, spec: { updatePolicy: { updateMode: mode } } };
      const subject = new Subject(vpa, DEFAULT_SETTINGS, ADAPTIVE, 0);
      for (const pod of pods) {
        observer.observePods(subject, [pod]);
        observer.noteResizeTrouble(subject);
      }
      assert.equal(subject.model.container('app').restartsOnResize, expected);
    });
  }

  it("are still expected after a pod's event, which looks at no other pod", () => {
    const vpa = { metadata: { name: 'web' }, spec: { updatePolicy: { updateMode: 'InPlaceOrRecreate' } } };
    const subject = new Subject(vpa, DEFAULT_SETTINGS, ADAPTIVE, 0);
    subject.resizeTrouble = resizeTroubleOf([refused], NO_RESIZE_TROUBLE, Date.now());
    subject.pods.set('web-2', {
      get pod() {
        return assert.fail('another pod was read');
      },
    });
    observer.observePods(subject, [resizable]);
    assert.equal(subject.model.container('app').restartsOnResize, true);
  });

  for (const [name, resourceName, controlledResources, expected] of [
    ["a neighbour's CPU", 'cpu', undefined, true],
    ["a neighbour's memory", 'memory', undefined, true],
    ['memory that the VPA leaves alone', 'memory', ['cpu'], false],
  ]) {
    it(`are ${expected ? '' : 'not '}as good as expected when ${name} restarts it`, () => {
      const resourcePolicy = { containerPolicies: [{ containerName: '*', controlledResources }] };
      const subject = new Subject(
        { metadata: { name: 'web' }, spec: { resourcePolicy } },
        DEFAULT_SETTINGS,
        ADAPTIVE,
        0,
      );
      const side = { name: 'side', resizePolicy: [{ resourceName, restartPolicy: 'RestartContainer' }] };
      observer.observePods(subject, [{ ...resizable, spec: { containers: [{ name: 'app' }, side] } }]);
      assert.equal(subject.model.container('app').restartsOnResize, expected);
      assert.equal(
        subject.model.container('app').restartsForMemoryOnly,
        expected && resourceName === 'memory',
      );
    });
  }

  it('are expected for three days after a refusal', () => {
    const trouble = resizeTroubleOf([refused], NO_RESIZE_TROUBLE, DAY_MS);
    assert.deepEqual(
      [3.9, 4.1].map((day) => expectsEvictions(trouble, day * DAY_MS)),
      [true, false],
    );
  });
});

describe('why adaptive does not follow the load', () => {
  const vpaOf = (kind = 'Deployment') => ({
    metadata: { name: 'web' },
    spec: { targetRef: { kind, name: 'web' }, updatePolicy: { updateMode: 'InPlaceOrRecreate' } },
  });
  const resizePolicy = [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }];
  const restarting = { ...refused, spec: { containers: [{ name: 'app', resizePolicy }] } };

  function subjectWith(pod, vpa = vpaOf()) {
    const subject = new Subject(vpa, DEFAULT_SETTINGS, ADAPTIVE, 0);
    observer.observePods(subject, [pod]);
    observer.noteResizeTrouble(subject);
    return subject;
  }

  function checkpointOf({ model }) {
    const nowMs = Date.now();
    for (let timeMs = nowMs - 1.5 * DAY_MS; timeMs < nowMs; timeMs += 5 * MINUTE_MS)
      model.addSample('app', { pod: 'web-1', timeMs, cpu: 300, memory: 2 ** 28 });
    return { ...saveCheckpoint(model, 'app', nowMs), spec: { containerName: 'app' } };
  }

  function cpuStory(vpa, checkpoint, laterMs = 0) {
    const [cpu] = explainCheckpoint(vpa, checkpoint, Date.now() + laterMs, [ADAPTIVE]).resources;
    return cpu.steps.find(({ kind }) => kind === 'strategy').text;
  }

  for (const [name, pod, kind, expected] of [
    ['a full node', refused, undefined, /eviction\. Here a node had no room .* another 2d\. Mode InPlace/],
    ['an old node', onOldNode, undefined, /eviction\. Here the pods' nodes cannot resize them\.$/],
    [
      'a resize policy, which outlasts a full node',
      restarting,
      undefined,
      /eviction\. Here .* resizePolicy\.$/,
    ],
    ['a CronJob', resizable, 'CronJob', /eviction\. Here the target is a CronJob\.$/],
  ]) {
    it(`is told from the checkpoint for ${name}`, () => {
      const vpa = vpaOf(kind);
      assert.match(cpuStory(vpa, checkpointOf(subjectWith(pod, vpa)), DAY_MS), expected);
    });
  }

  for (const [name, change, expected] of [
    ['a recent refusal', {}, 'refused'],
    ['a refusal of four days ago', { resizeRefusedAtMs: Date.now() - 4 * DAY_MS }, undefined],
    ['no word of one', { resizeRefusedAtMs: undefined, resizeCost: undefined }, undefined],
    ['a damaged word of one', { resizeRefusedAtMs: 'soon', resizeCost: 7 }, undefined],
  ]) {
    it(`is ${expected ? 'still known' : 'over'} after a restart, from a checkpoint with ${name}`, () => {
      const checkpoint = checkpointOf(subjectWith(refused));
      const { annotations } = checkpoint.metadata;
      const [[key, text]] = Object.entries(annotations);
      annotations[key] = JSON.stringify({ ...JSON.parse(text), ...change });
      const subject = subjectWith(resizable);
      restoreCheckpoint(subject.model, 'app', parseCheckpoint(checkpoint), Date.now());
      observer.noteResizeTrouble(subject);
      const { restartsOnResize, resizeCost, strategy } = subject.model.container('app');
      assert.deepEqual([restartsOnResize, resizeCost], [expected !== undefined, expected]);
      assert.deepEqual(JSON.parse(JSON.stringify(strategy.state.save())), JSON.parse(text).strategy.state);
    });
  }
});
