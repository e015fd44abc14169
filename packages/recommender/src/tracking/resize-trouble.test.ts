import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { ADAPTIVE } from '@snug/core/adaptive';
import { DAY_MS } from '@snug/core/units';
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
