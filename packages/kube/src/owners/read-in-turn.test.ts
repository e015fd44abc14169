import assert from 'node:assert/strict';
import { readInTurn } from './read-in-turn.ts';

describe('passes over custom owners', () => {
  for (const [title, failing, expected] of [
    ['read every owner', '', ['a1 a2 a3 a4 b1', 'a1 a2 a3 a4 b1']],
    ['go on past one that fails', 'a1 a3', ['a1 a2 a3 a4 b1', 'a1 a2 a3 a4 b1']],
    ['leave a failing kind after two, and try its others next', 'a1 a2 a3 a4', ['a1 a2 b1', 'a3 a4 b1']],
  ]) {
    it(title, async () => {
      const owners = ['a1', 'a2', 'a3', 'a4', 'b1'].map((name) => ({
        ref: { kind: name[0], name },
        readAtMs: 0,
      }));
      let clock = 0;
      const pass = async () => {
        const names = [];
        await readInTurn(owners, async (owner) => {
          names.push(owner.ref.name);
          Object.assign(owner, {
            readAtMs: ++clock,
            problem: { isPassing: failing.includes(owner.ref.name) },
          });
        });
        return names.join(' ');
      };
      assert.deepEqual([await pass(), await pass()], expected);
    });
  }
});
