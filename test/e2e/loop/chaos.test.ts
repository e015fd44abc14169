import assert from 'node:assert/strict';
import { ChaosRun } from '../../chaos/chaos-run.ts';
import { schedule } from '../../chaos/schedule.ts';
import { useCluster } from '../../support/index.ts';

const SHORT_LEASE = [
  '--leader-elect-lease-duration=8s',
  '--leader-elect-renew-deadline=6s',
  '--leader-elect-retry-period=1s',
];

describe('two of each role under steady drift', function () {
  this.timeout(400_000);
  const cluster = useCluster();
  const stopped = new AbortController();
  const run = new ChaosRun(cluster, SHORT_LEASE);

  before(() => run.start(stopped.signal));
  after(() => stopped.abort());

  for (const { fault, evictionsFirst } of schedule(1, 1)) {
    it(`keep every promise through: ${fault}`, async () => {
      const probesBefore = run.witness.creationsMs.length;
      assert.deepEqual((await run.round(fault, evictionsFirst)).violations, []);
      assert.ok(run.witness.creationsMs.length > probesBefore, 'no pod could be created');
    });
  }
});
