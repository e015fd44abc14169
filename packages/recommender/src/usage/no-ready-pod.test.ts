import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { DAY_MS, MIB, MINUTE_MS } from '@snug/core/units';
import { slimPod } from '../tracking/slim.ts';
import { Subject } from '../tracking/subject.ts';
import { noteService, withoutIdleness } from './no-ready-pod.ts';

const IDLE = { cpu: 2, memory: 20 * MIB };

const running = (ready, restartPolicy?) =>
  slimPod({
    metadata: { ownerReferences: [{ controller: true }] },
    spec: { containers: [], restartPolicy },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] },
  });

describe('the usage of a pod that is not Ready', () => {
  for (const [name, { minutes = 15, usage = IDLE, sibling = false, restartPolicy }, expected] of [
    ['is left out after a quarter of an hour without any that is', {}, undefined],
    ['but counts until then', { minutes: 14 }, IDLE],
    ['and beside a Ready pod', { sibling: true }, IDLE],
    ['and in a Job', { restartPolicy: 'Never' }, IDLE],
    ['and where it is near the target', { usage: { ...IDLE, cpu: 300 } }, { cpu: 300, memory: undefined }],
  ]) {
    it(name, () => {
      const subject = new Subject({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS, undefined, 0);
      subject.model.addSample('app', { pod: 'a', timeMs: MINUTE_MS, cpu: 500, memory: 500 * MIB });
      subject.estimates = subject.model.recommend(MINUTE_MS);
      const pod = running(false, restartPolicy);
      subject.pods.set('a', { pod }).set('b', { pod: running(sibling) });
      noteService(subject, pod, (1 + minutes) * MINUTE_MS);
      assert.deepEqual(withoutIdleness(subject, 'app', usage), expected);
    });
  }
});

describe('the first Ready pod', () => {
  for (const [name, unreadyAtDays, readyAtDays, expected] of [
    ['starts a hold after a day of hanging', [0.01, 0.02, 0.03], 1.1, 587],
    ['but not after half a day', [0.01, 0.02, 0.03], 0.5, undefined],
  ]) {
    it(name, () => {
      const subject = new Subject({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS, undefined, 0);
      subject.model.addSample('app', { pod: 'a', timeMs: MINUTE_MS, cpu: 500 });
      for (const day of unreadyAtDays) noteService(subject, running(false), day * DAY_MS);
      noteService(subject, running(true), readyAtDays * DAY_MS);
      assert.equal(subject.interruption?.sizes.get('app').cpu, expected);
    });
  }
});
