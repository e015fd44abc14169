import assert from 'node:assert/strict';
import { nextTurns } from './bystander-turns.ts';

const KINDS = {
  unread: { readAtMs: -Infinity },
  failing: { readAtMs: 1, problem: { isPassing: true } },
  forbidden: { readAtMs: 2, problem: {} },
};

describe('turns among owners that no VPA targets', () => {
  for (const [crowd, member] of Object.entries(KINDS)) {
    it(`go to the others too, beside 3,000 that are ${crowd}`, () => {
      const others = Object.values(KINDS).filter((other) => other !== member);
      const turns = nextTurns([...Array(3000).fill(member), ...others]);
      assert.equal(turns.length, 22);
      assert.ok(others.every((other) => turns.includes(other)));
    });
  }

  it('go to the stalest', () => {
    const turns = nextTurns(Array.from({ length: 50 }, (_, index) => ({ readAtMs: 50 - index })));
    assert.deepEqual([turns[0], turns.at(-1)], [{ readAtMs: 1 }, { readAtMs: 20 }]);
  });
});
