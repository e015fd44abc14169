import assert from 'node:assert/strict';
import fc from 'fast-check';
import { app, quota, size, vpaWith } from '../../../../test/fixtures/sizing-examples.ts';
import { claimAmong } from './index.ts';

/** Each workload is [replicas, request, target] in millicores, and may have one pod more in a rollout. */
function requestsAfter(hard, workloads) {
  const used = workloads.reduce((sum, [replicas, request]) => sum + replicas * request, 0);
  const context = quota({ 'requests.cpu': `${hard}m` }, { 'requests.cpu': `${used}m` });
  const growths = workloads.map(([replicas, request, target]) => {
    const present = { containers: [app({ cpu: `${request}m` })] };
    const taken = { requests: { cpu: used - replicas * request }, limits: {} };
    const claim = { mostPods: replicas + 1, takenByOthers: new Map([['compute', taken]]) };
    const sizeBy = (quotaClaim) =>
      size(present, vpaWith({ app: { cpu: `${target}m` } }), { ...context, quotaClaim });
    return { claim, replicas, present, wanted: sizeBy(claim).spec, sizeBy };
  });
  return growths.map(
    (own) => own.sizeBy(claimAmong(growths, own, context.quotas)).containers[0].next.requests.cpu,
  );
}

describe('workloads that grow together under one quota', () => {
  for (const [name, hard, workloads, expected] of [
    [
      'all get their targets where there is room',
      2100,
      [
        [2, 100, 350],
        [2, 100, 350],
      ],
      [350, 350],
    ],
    [
      'equals share what is spare evenly',
      1000,
      [
        [2, 100, 350],
        [2, 100, 350],
      ],
      [166, 166],
    ],
    [
      'a second round changes nothing',
      1000,
      [
        [2, 166, 350],
        [2, 166, 350],
      ],
      [166, 166],
    ],
    [
      'one alone gets its whole share',
      1000,
      [
        [2, 100, 350],
        [2, 100, 100],
      ],
      [266, 100],
    ],
    [
      'one that shrinks frees nothing yet',
      1000,
      [
        [2, 100, 350],
        [2, 200, 50],
      ],
      [200, 50],
    ],
  ]) {
    it(name, () => assert.deepEqual(requestsAfter(hard, workloads), expected));
  }

  it('never exceed it, even with every rollout at its height', () => {
    const millicores = fc.integer({ min: 10, max: 500 });
    const workloads = fc.array(fc.tuple(fc.integer({ min: 1, max: 4 }), millicores, millicores), {
      minLength: 1,
      maxLength: 5,
    });
    const property = fc.property(workloads, fc.nat(3000), (all, spare) => {
      const hard = all.reduce((sum, [replicas, request]) => sum + replicas * request, spare);
      const peaks = requestsAfter(hard, all).map((after, index) => {
        const [replicas, before] = all[index];
        return after > before ? (replicas + 1) * after : replicas * before;
      });
      assert.ok(peaks.reduce((sum, peak) => sum + peak) <= hard, `${peaks} under ${hard}`);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
