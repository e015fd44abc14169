import assert from 'node:assert/strict';
import { judge } from './judge.ts';

const CHANGE = { replicas: 2, newSize: '200m' };

function left(cpu, { evicted = true, podsLeft = 1, readyLeft = 1 } = {}): any {
  const conditions = evicted ? [{ type: 'DisruptionTarget', status: 'True' }] : undefined;
  const pod = { spec: { containers: [{ resources: { requests: { cpu } } }] }, status: { conditions } };
  return { pod, podsLeft, readyLeft };
}

describe('judging a round of chaos', () => {
  const tooMany = (size) => [`web had 3 evictions for one change: 800m 800m ${size}`];
  for (const [what, third, expected] of [
    ['a spare pod that its ReplicaSet deleted', left('200m', { evicted: false, podsLeft: 2 }), []],
    ['a new pod that was evicted', left('200m'), tooMany('200m')],
    ['a spare pod that was evicted', left('200m', { podsLeft: 2 }), tooMany('200m')],
    ['a needed pod that was deleted', left('200m', { evicted: false }), tooMany('200m')],
    ['an old pod that left unseen', left('800m', { evicted: false, podsLeft: 2 }), tooMany('800m')],
    ['a pod that the webhook missed', left('100m'), tooMany('100m')],
  ] as const) {
    it(`${expected.length > 0 ? 'counts' : 'does not count'} ${what}`, () => {
      assert.deepEqual(judge('web', [left('800m'), left('800m'), third], 1, CHANGE), expected);
    });
  }

  it('objects when too few pods stay Ready', () => {
    assert.deepEqual(judge('web', [left('800m', { readyLeft: 0 })], 1, CHANGE), [
      'web was down to 0 Ready pods',
    ]);
  });
});
