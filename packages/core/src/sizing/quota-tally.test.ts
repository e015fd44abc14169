import assert from 'node:assert/strict';
import fc from 'fast-check';
import { chargeOn, largestChargeOn } from './charge.ts';
import { QuotaTally } from './quota-tally.ts';

const QUOTA = { metadata: { name: 'compute' }, spec: { scopes: ['NotTerminating'] } };

const changes = fc.array(
  fc.record({
    name: fc.constantFrom('a', 'b', 'c', 'd'),
    kind: fc.constantFrom('ReplicaSet', 'StatefulSet'),
    phase: fc.constantFrom('Running', 'Running', 'Succeeded', 'deleted'),
    activeDeadlineSeconds: fc.constantFrom(undefined, undefined, 60),
    requests: fc.record({ cpu: fc.constantFrom('100m', '2'), memory: fc.constantFrom('64Mi', '1Gi') }),
  }),
  { maxLength: 30 },
);

describe("a quota's tally", () => {
  it('agrees with counting every pod afresh, after any changes', () => {
    const agrees = fc.property(changes, (all) => {
      const [tally, pods] = [new QuotaTally(QUOTA, []), new Map()];
      for (const { name, kind, phase, activeDeadlineSeconds, requests } of all) {
        const pod = {
          metadata: { name, ownerReferences: [{ kind, controller: true }] },
          spec: { activeDeadlineSeconds, containers: [{ name: 'app', resources: { requests } }] },
          status: { phase },
        };
        tally.set(name, phase === 'deleted' ? undefined : pod);
        if (phase === 'deleted') pods.delete(name);
        else pods.set(name, pod);
      }
      const ofKind = (kind) =>
        [...pods.values()].filter(({ metadata }) => metadata.ownerReferences[0].kind === kind);
      assert.deepEqual(tally.without(ofKind('StatefulSet')), chargeOn(QUOTA, ofKind('ReplicaSet')));
      assert.deepEqual(tally.largestSurging, largestChargeOn(QUOTA, ofKind('ReplicaSet')));
    });
    fc.assert(agrees, { seed: 1 });
  });
});
