import assert from 'node:assert/strict';
import { roleHealth } from './health.ts';

describe("admission's health on the dashboard", () => {
  const OURS = 'vpa-admission-controller';
  for (const [title, name, holderIdentity, ageSeconds, isUp] of [
    ['is up after a renewal', OURS, 'a', 1, true],
    ['stays up while the next renewal is on its way', OURS, 'a', 11, true],
    ['is down after a long silence', OURS, 'a', 25, false],
    ['is down once the Lease is released', OURS, '', 1, false],
    ["is not read from another program's Lease", 'policy-admission', 'a', 1, null],
  ] as const) {
    it(title, () => {
      const spec = { holderIdentity, leaseDurationSeconds: 10, renewTime: new Date(0).toISOString() };
      const parts = roleHealth([{ metadata: { name }, spec }], ageSeconds * 1000);
      assert.equal(parts.find((part) => part.name === 'admission')?.isUp, isUp);
    });
  }

  it('is not put down to a missing Lease where Leases may not be listed', () => {
    assert.equal(roleHealth([], 0, true)[2].detail, 'You may not list Leases');
  });

  it("is followed by the node autoscaler's, where that has run", () => {
    const lease = { metadata: { name: 'snug-nodes' }, spec: { renewTime: new Date(0).toISOString() } };
    const states = (leases) => roleHealth(leases, 60_000).map(({ name, isUp }) => `${name} ${isUp}`);
    assert.deepEqual([states([]).slice(3), states([lease]).slice(3)], [[], ['nodes false']]);
  });
});
