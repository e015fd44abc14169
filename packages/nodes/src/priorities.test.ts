import assert from 'node:assert/strict';
import { readPriorities } from './priorities.ts';

describe("the priority expander's list", () => {
  it('gives each pattern its number', () => {
    assert.deepEqual(readPriorities('10:\n  - .*spot.*\n  - ^batch\n50: reserved\n', 'The key'), [
      { priority: 10, pattern: /.*spot.*/ },
      { priority: 10, pattern: /^batch/ },
      { priority: 50, pattern: /reserved/ },
    ]);
  });

  for (const [text, cause] of [
    ['', /gives no priorities/],
    ['high: [spot]', /"high" is not a whole number/],
    ['10: ["spot("]', /"spot\(" is no regular expression/],
  ]) {
    it(`is refused with ${cause}`, () => assert.throws(() => readPriorities(text, 'The key'), cause));
  }
});
