import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { Subject } from '../tracking/subject.ts';
import { ignoredSettings } from './ignored-settings.ts';
import { recommend } from './recommendation.ts';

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

describe("a VPA's status", () => {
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

  for (const text of ['true', ' True']) {
    it(`says that integerCPU: "${text}" needs its flag`, () => {
      const subject = subjectWith({ 'vpa-post-processor.kubernetes.io/app_integerCPU': text });
      assert.match(ignoredSettings(subject).join(), /--cpu-integer-post-processor-enabled/);
    });
  }
});
