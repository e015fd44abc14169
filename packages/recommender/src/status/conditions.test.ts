import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { MIB, MINUTE_MS } from '@snug/core/units';
import { Observer } from '../tracking/observer.ts';
import { Subject } from '../tracking/subject.ts';
import { conditionsOf } from './conditions.ts';

const observer = new Observer({ quality: { observeUsage() {} }, onNews() {} });

function messageFor(sampled, runningMinutes, skewMinutes) {
  const nowMs = Date.now();
  const subject = new Subject({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS, undefined, nowMs);
  const containers = [{ name: 'app' }, { name: 'proxy' }];
  const pod = {
    metadata: { name: 'web-1' },
    spec: { containers },
    status: { phase: 'Running', containerStatuses: containers },
  };
  subject.containerNames = ['app', 'proxy'];
  subject.pods.set('web-1', { pod, runningSinceMs: nowMs - runningMinutes * MINUTE_MS });
  for (const name of sampled)
    observer.addSample(subject, pod, name, {
      timeMs: nowMs + skewMinutes * MINUTE_MS,
      pod: 'web-1',
      cpu: 1,
      memory: MIB,
    });
  const conditions = conditionsOf(subject, { nowMs, isProvided: true, patienceMs: 3 * MINUTE_MS });
  return conditions.find(({ type }) => type === 'UsageUnavailable')?.message ?? '';
}

describe('UsageUnavailable', () => {
  for (const [name, sampled, runningMinutes, skewMinutes, message] of [
    ['is set for pods without samples', [], 10, 0, /nothing on these pods/],
    ['names a container without samples', ['app'], 10, 0, /nothing on container proxy/],
    ['gives a new container time', ['app'], 1, 0, /^$/],
    ["is not set by a node's clock that is behind", ['app', 'proxy'], 10, -5, /^$/],
  ]) {
    it(name, () => assert.match(messageFor(sampled, runningMinutes, skewMinutes), message));
  }
});
