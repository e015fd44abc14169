import assert from 'node:assert/strict';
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
