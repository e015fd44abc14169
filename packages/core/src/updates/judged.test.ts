import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  oomKilled,
  outcomes,
  pendingPod,
  plan,
  pod,
  pods,
  vpa,
} from '../../../../test/fixtures/updates-examples.ts';
import { isAction } from './verdict.ts';

const atTarget = (name) => pod(name, { requests: { cpu: '300m' } });
const KINDS = [
  (name) => pod(name),
  (name) => pod(name, { requests: { cpu: '900m' } }),
  (name) => pod(name, { ready: false }),
  (name) => pod(name, { owner: 'web-2' }),
  (name) => pod(name, { ...oomKilled(), requests: { memory: '10Mi' }, limits: { memory: '10Mi' } }),
  (name) => pod(name, { metadata: { deletionTimestamp: '2027-01-06T12:00:00Z' } }),
  (name) => pendingPod(name, { cpu: '900m' }),
  atTarget,
];

describe('a plan that judges only some pods', () => {
  it('counts the others against the tolerance', () => {
    const [due, ...ready] = pods(4);
    const down = ['x', 'y'].map((name) => pod(name, { ready: false }));
    assert.deepEqual(outcomes({ pods: [due, ...ready], judged: [due] }), ['evict BelowLowerBound']);
    assert.deepEqual(outcomes({ pods: [due, ready[0], ...down], judged: [due] }), ['wait ToleranceReached']);
  });

  it('lets one pod go at a time, unless a judged one runs at its target', () => {
    const all = [...pods(5), atTarget('proof')];
    const second = (judged) => outcomes({ pods: all, judged })[1];
    assert.equal(second(all.slice(0, 2)), 'wait AwaitingReplacement');
    assert.equal(second([...all.slice(0, 2), all[5]]), 'evict BelowLowerBound');
  });

  it('allows a pod exactly what the whole plan does, if that has no earlier action', () => {
    const world = fc.record({
      kinds: fc.array(fc.constantFrom(...KINDS), { minLength: 1, maxLength: 12 }),
      mode: fc.constantFrom('Recreate', 'InPlaceOrRecreate'),
      missing: fc.nat(4),
      disruptionsAllowed: fc.nat(3),
    });
    let actions = 0;
    const property = fc.property(world, ({ kinds, mode, missing, disruptionsAllowed }) => {
      const given = {
        vpa: vpa({ mode, target: { cpu: '300m', memory: '100Mi' } }),
        pods: kinds.map((kind, index) => kind(`p${index}`)),
        replicas: kinds.length + missing,
        budgets: [
          {
            metadata: { name: 'guard', namespace: 'shop' },
            spec: { selector: {} },
            status: { disruptionsAllowed },
          },
        ],
      };
      for (const whole of plan(given).verdicts) {
        const [alone] = plan({ ...given, judged: [whole.pod] }).verdicts;
        assert.deepEqual(alone, whole);
        if (!isAction(whole)) continue;
        actions++;
        break;
      }
    });
    fc.assert(property, { seed: 6, numRuns: 300 });
    assert.ok(actions > 100, `only ${actions} of the worlds had an action`);
  });
});
