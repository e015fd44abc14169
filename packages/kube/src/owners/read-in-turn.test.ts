import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { readInTurn } from './read-in-turn.ts';

describe('passes over custom owners', () => {
  afterEach(() => mock.reset());
  const ALL = 'a1 a2 a3 a4 b1';
  for (const [title, failing, takesMs, expected] of [
    ['read every owner, however slow', '', 9000, [ALL, ALL]],
    ['go on through quick failures', 'a1 a2 a3 a4', 10, [ALL, ALL]],
    ['add up slow failures', 'a1 a2 a3 a4', 7000, ['a1 a2 a3 (a4) b1', 'a4 a1 a2 (a3) b1']],
    ['go on past one that hangs', 'a1 a3', 15_000, [ALL, ALL]],
    [
      'leave a kind after two hangs, and try its others next',
      'a1 a2 a3 a4',
      15_000,
      ['a1 a2 (a3) (a4) b1', 'a3 a4 (a1) (a2) b1'],
    ],
  ]) {
    it(title, async () => {
      const owners = ALL.split(' ').map((name) => ({ ref: { kind: name[0], name }, readAtMs: 0 }));
      let nowMs = 0;
      mock.method(performance, 'now', () => nowMs);
      const pass = async () => {
        const names = [];
        const read = async (owner) => {
          names.push(owner.ref.name);
          nowMs += takesMs;
          Object.assign(owner, { readAtMs: nowMs, problem: { isPassing: failing.includes(owner.ref.name) } });
        };
        await readInTurn(owners, read, ({ ref }) => names.push(`(${ref.name})`));
        return names.join(' ');
      };
      assert.deepEqual([await pass(), await pass()], expected);
    });
  }
});
