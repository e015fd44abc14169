import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { slimPod } from '../tracking/slim.ts';
import { isRestarting, isStartingUp, noteRestarts } from './start-up.ts';

const NOW_MS = Date.UTC(2027, 0, 4);

describe('a pod that is starting up', () => {
  for (const [name, restartPolicy, ageMinutes, runningMinutes, expected] of [
    ['has just come to run, however long its image took', 'Always', 10, 2, true],
    ['has not run for three minutes', 'Always', 10, 3, false],
    ["is not a Job's", 'Never', 1, 1, false],
    ['is not an old one, seen after a restart', 'Always', 600, 1, false],
  ]) {
    it(name, () => {
      const creationTimestamp = formatTime(NOW_MS - ageMinutes * MINUTE_MS);
      const metadata = { creationTimestamp, ownerReferences: [{ controller: true }] };
      const pod = slimPod({ metadata, spec: { restartPolicy, containers: [] } });
      assert.equal(
        isStartingUp({ pod, runningSinceMs: NOW_MS - runningMinutes * MINUTE_MS }, NOW_MS, 1),
        expected,
      );
    });
  }
});

describe('a container that restarts', () => {
  function replica(minutesAgo, { restartPolicy = 'Always', phase = 'Running', name = 'app' } = {}) {
    const after = (restartCount) => ({
      spec: { restartPolicy },
      status: { phase, containerStatuses: [{ name, restartCount }] },
    });
    const tracked = { pod: after(minutesAgo === undefined ? 4 : 5) };
    noteRestarts(tracked, after(4), NOW_MS - (minutesAgo ?? 0) * MINUTE_MS);
    return tracked;
  }

  for (const [name, replicas, expected] of [
    ['starts up beside a steady replica', [replica(2), replica()], true],
    ['is load after three minutes', [replica(3), replica()], false],
    [
      'is load when another container of its pod restarted',
      [replica(2, { name: 'proxy' }), replica()],
      false,
    ],
    ['is load when it is alone', [replica(2)], false],
    ['is load beside one that waits for its next try', [replica(2), replica(6)], false],
    ['is load beside one that does not run', [replica(2), replica(undefined, { phase: 'Pending' })], false],
    ['is load in a Job', [replica(2, { restartPolicy: 'OnFailure' }), replica()], false],
  ]) {
    it(name, () => {
      const subject = { pods: new Map(replicas.entries()), model: { settings: { timeScale: 1 } } };
      assert.equal(isRestarting(replicas[0], 'app', subject, NOW_MS), expected);
    });
  }
});
