import assert from 'node:assert/strict';
import { MIB } from '@snug/core/units';
import { readMemoryEviction } from './evictions.ts';
import { recentGrowths } from './growths.ts';
import { newKills } from './kills.ts';

const killedAt = (second) => ({
  terminated: { reason: 'OOMKilled', finishedAt: new Date(second * 1000).toISOString() },
});

function pod(status, limitMib = 100, annotations?) {
  const containers = [
    { name: 'app', resources: { requests: { memory: '50Mi' }, limits: { memory: `${limitMib}Mi` } } },
  ];
  return {
    metadata: { name: 'web-0', annotations },
    spec: { containers },
    status: { containerStatuses: [{ name: 'app', ...status }] },
  };
}

describe('OOM kills in a pod', () => {
  const running = { state: { running: {} } };
  const restarted = { ...running, lastState: killedAt(5) };
  for (const [name, before, after, expected] of [
    ['seen terminated', pod(running), pod({ state: killedAt(5) }), [[5, 100]]],
    ['already restarted', pod(running), pod(restarted), [[5, 100]]],
    [
      'straight to a back-off',
      pod(running),
      pod({ state: { waiting: {} }, lastState: killedAt(5) }),
      [[5, 100]],
    ],
    ['from before anyone watched', undefined, pod(restarted), [[5, 100]]],
    ['count once as they move to the last state', pod({ state: killedAt(5) }), pod(restarted), []],
    [
      'count again when they recur',
      pod(restarted),
      pod({ state: killedAt(9), lastState: killedAt(5) }),
      [[9, 100]],
    ],
    ['are at the limit from before a resize', pod(running), pod(restarted, 400), [[5, 100]]],
    ['do not count again after a resize', pod(restarted), pod(restarted, 400), []],
    [
      'are skipped when their limit cannot be known',
      undefined,
      pod(restarted, 400, { vpaInPlaceUpdated: 'true' }),
      [],
    ],
    [
      'are at the applied limit during a resize',
      undefined,
      pod({ state: killedAt(5), resources: { limits: { memory: '70Mi' } } }),
      [[5, 70]],
    ],
    [
      "are not a full node's refusal of the pod",
      pod(running),
      pod({ state: { terminated: { reason: 'OutOfmemory' } } }),
      [],
    ],
    ['are not dated ahead', undefined, pod({ state: killedAt(999) }), [[10, 100]]],
    [
      'are no other exit',
      pod(running),
      pod({ state: { terminated: { reason: 'Error', exitCode: 137 } } }),
      [],
    ],
  ]) {
    it(name, () => {
      const kills = newKills(after, before, after.spec.containers[0], 10_000);
      assert.deepEqual(
        kills.map(({ timeMs, limitBytes }) => [timeMs / 1000, limitBytes / MIB]),
        expected,
      );
    });
  }
});

describe('an OOM kill that nobody watched, in a pod that was once resized', () => {
  const found = pod({ state: { running: {} }, lastState: killedAt(5) }, 100, { vpaInPlaceUpdated: 'true' });
  for (const [name, requestMib, atMs, count] of [
    ['counts when the pod had this size before it', 50, 4000, 1],
    ['is skipped when the pod had another size', 40, 4000, 0],
    ['is skipped when the size is known only from after it', 50, 7000, 0],
  ]) {
    it(name, () => {
      const known = { requestBytes: requestMib * MIB, atMs };
      assert.equal(newKills(found, undefined, found.spec.containers[0], 10_000, [], known).length, count);
    });
  }
});

describe('an OOM kill around a resize', () => {
  const at = (limitMib, status = {}) =>
    pod({ restartCount: 0, resources: { limits: { memory: `${limitMib}Mi` } }, ...status });
  const killed = { state: killedAt(5) };
  for (const [name, history, limitMib] of [
    ['counts at the old limit when both are reported together', [at(100), at(400, killed)], 100],
    ['counts at the old limit when it is reported just after', [at(100), at(400), at(400, killed)], 100],
    [
      'does so too once restarted',
      [at(100), at(400), at(400, { restartCount: 1, lastState: killedAt(5) })],
      100,
    ],
    ['counts at the new limit some seconds later', [at(100), at(400), at(400), at(400, killed)], 400],
    ['counts at the new limit in the next run', [at(100), at(400, { ...killed, restartCount: 1 })], 400],
    ['counts at the new limit after a shrink', [at(400), at(100, killed)], 100],
  ]) {
    it(name, () => {
      const [before, last] = history.slice(-2);
      const growths = history.reduce(
        (known, each, step) => recentGrowths(each, history[step - 1], known, step * 3000),
        undefined,
      );
      const kills = newKills(last, before, last.spec.containers[0], 10_000, growths);
      assert.deepEqual(
        kills.map(({ limitBytes }) => limitBytes / MIB),
        [limitMib],
      );
    });
  }
});

describe("a kubelet's eviction", () => {
  for (const [name, containers, usages, starved, expected] of [
    ['of one container', 'app', '1Gi', 'memory', ['app']],
    ['of two, with the resource named once', 'app,proxy', '1Gi,5Mi', 'memory', ['app', 'proxy']],
    ['of two, for different resources', 'app,proxy', '1Gi,5Mi', 'ephemeral-storage,memory', ['proxy']],
    ['for disk', 'app', '1Gi', 'ephemeral-storage', undefined],
    ['with lists that disagree', 'app,proxy', '1Gi', 'memory', undefined],
    ['with an unreadable usage', 'app', 'lots', 'memory', undefined],
  ]) {
    it(name, () => {
      const annotations = {
        offending_containers: containers,
        offending_containers_usage: usages,
        starved_resource: starved,
      };
      const metadata = { name: 'e', annotations, creationTimestamp: '2025-01-01T00:00:00Z' };
      const eviction = readMemoryEviction({ metadata, involvedObject: { kind: 'Pod', name: 'web-0' } });
      assert.deepEqual(
        eviction?.offenders.map(({ container }) => container),
        expected,
      );
    });
  }
});
