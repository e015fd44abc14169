import assert from 'node:assert/strict';
import { amountsOf } from './amount.ts';
import { unitDoubts } from './unit-doubts.ts';

describe('a usage without its unit', () => {
  for (const [usage, expected] of [
    [{ cpu: '800m', memory: '380Mi' }, []],
    [{ cpu: '64', memory: '0' }, []],
    [{ cpu: '800' }, ['That is 800 cores. For thousandths of a core, write 800m.']],
    [{ memory: '380' }, ['That is 380 bytes. For mebibytes, write 380Mi.']],
  ]) {
    it(`gives ${expected.length} warnings for ${JSON.stringify(usage)}`, () =>
      assert.deepEqual(unitDoubts(amountsOf(usage)), expected));
  }
});
