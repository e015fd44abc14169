import assert from 'node:assert/strict';
import { ADAPTIVE } from '@snug/core/adaptive';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { MIB } from '@snug/core/units';
import { Subject } from '../tracking/subject.ts';
import { adopt, contentOf } from './checkpoint-content.ts';

const NOW_MS = Date.UTC(2025, 0, 1);
const VPA = { metadata: { name: 'web' }, spec: { targetRef: { kind: 'Deployment', name: 'web' } } };

function subjectWith(sampleCount, ...killedAtMib) {
  const subject = new Subject(VPA, DEFAULT_SETTINGS, undefined, NOW_MS);
  for (let step = 0; step < sampleCount; step++)
    subject.model.addSample('app', { timeMs: NOW_MS + step * 1000, pod: 'web-0', cpu: 100, memory: MIB });
  for (const mib of killedAtMib)
    subject.model.addOom('app', { timeMs: NOW_MS, pod: 'web-0', requestBytes: mib * MIB });
  return subject;
}

describe("the former owner's last checkpoint, when it arrives late", () => {
  for (const [name, own, former, sampleCount] of [
    ['brings its kill, though it has no more samples', subjectWith(3), subjectWith(3, 1000), 3],
    ['keeps a kill that only the new owner has seen', subjectWith(3, 1000), subjectWith(9), 9],
  ]) {
    it(name, () => {
      adopt(own, 'app', contentOf(former, 'app', NOW_MS + 9000), NOW_MS + 9000);
      const { usage, oom } = own.model.container('app');
      assert.deepEqual(
        [usage.sampleCount, oom.floors.map(({ bytes }) => bytes / MIB), oom.lastKill.timeMs],
        [sampleCount, [1200], NOW_MS],
      );
    });
  }
});

describe("the node groups' histories in one checkpoint", () => {
  for (const [annotation, expected] of [
    ['size-by-node-label=pol', ['pool', 1]],
    ['size-by-node-lable=pool', ['pool', 1]],
    ['size-by-node-label=zone', ['zone', 0]],
    ['strategy=classic', [undefined, undefined]],
  ]) {
    it(`are those of ${expected[0] ?? 'no label'} for a new VPA with ${annotation}, where nodes have pool and zone`, () => {
      const [former, own] = ['size-by-node-label=pool', annotation].map((text) => {
        const metadata = { name: 'web', annotations: Object.fromEntries([`snug.vpa/${text}`.split('=')]) };
        const vpa = { metadata, spec: { targetRef: { kind: 'DaemonSet', name: 'web' } } };
        return new Subject(vpa, DEFAULT_SETTINGS, undefined, NOW_MS, (key) => key !== 'pol');
      });
      for (const model of [former.model, former.groupModel('small')])
        model.addSample('app', { timeMs: NOW_MS, pod: 'web-0', cpu: 100, memory: MIB });
      adopt(own, 'app', contentOf(former, 'app', NOW_MS), NOW_MS);
      assert.deepEqual([own.nodeGroups?.label, own.nodeGroups?.models.size], expected);
    });
  }

  it('all come back, also when their adaptive states do not fit', () => {
    const annotations = { 'snug.vpa/size-by-node-label': 'pool' };
    const vpa = {
      metadata: { name: 'web', annotations },
      spec: { targetRef: { kind: 'DaemonSet', name: 'web' } },
    };
    const [former, own] = [0, 1].map(() => new Subject(vpa, DEFAULT_SETTINGS, ADAPTIVE, NOW_MS));
    const models = [
      former.model,
      ...Array.from({ length: 20 }, (_, group) => former.groupModel(`g${group}`)),
    ];
    for (let step = 0; step < 600; step++) {
      const timeMs = NOW_MS - (600 - step) * 300_000;
      const sample = {
        timeMs,
        pod: `agent-${step % 50}`.padEnd(60, 'x'),
        cpu: 100 + ((step * 37) % 901),
        memory: MIB,
        minutes: 5,
      };
      for (const model of models) model.addSample('app', sample);
    }
    const content = contentOf(former, 'app', NOW_MS);
    assert.ok(Object.values(content.metadata.annotations).join('').length < 256 * 1024);
    adopt(own, 'app', content, NOW_MS);
    const counts = [...own.nodeGroups.models.values()].map(
      (model) => model.container('app').usage.sampleCount,
    );
    assert.deepEqual(counts, Array(20).fill(3000));
  });
});
