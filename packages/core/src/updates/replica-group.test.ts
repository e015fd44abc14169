import assert from 'node:assert/strict';
import { NOW, outcomes, plan, pod } from '../../../../test/fixtures/updates-examples.ts';
import { nextChangeMs } from './plan.ts';

describe('a Ready sibling that does not count as up', () => {
  const pair = (sibling) => [pod('due'), pod('sibling', { requests: { cpu: '300m' }, ...sibling })];

  it('is one whose node has gone', () => {
    const pods = pair({ spec: { nodeName: 'gone' } });
    assert.equal(outcomes({ pods, isNodeGone: (name) => name === 'gone' })[0], 'wait ToleranceReached');
    assert.equal(outcomes({ pods, isNodeGone: () => false })[0], 'evict BelowLowerBound');
  });

  it('is not one that keeps restarting, as the due pod does', () => {
    assert.deepEqual(outcomes({ pods: [pod('a'), pod('b')], owner: { minReadySeconds: 600 } }), [
      'evict BelowLowerBound',
      'wait ToleranceReached',
    ]);
  });

  it('is one within its minReadySeconds, until those have passed', () => {
    const given = { pods: pair({ ageSeconds: 5 }), owner: { minReadySeconds: 25 } };
    assert.deepEqual(
      [outcomes(given)[0], nextChangeMs(plan(given), NOW)],
      ['wait ToleranceReached', NOW + 20_000],
    );
    assert.equal(outcomes({ ...given, nowMs: NOW + 20_000 })[0], 'evict BelowLowerBound');
  });
});
