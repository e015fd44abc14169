import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { slimPod } from '../tracking/slim.ts';
import { isStartingUp } from './start-up.ts';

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
