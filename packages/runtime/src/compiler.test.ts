import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

const PRELUDE = `
  import * as compiler from '${new URL('compiler.ts', import.meta.url).href}';
  function hotSum(count) { let sum = 0; while (count--) sum += count; return sum; }
  function heat() { for (let round = 0; round < 50_000; round++) hotSum(100); }`;

// The test moves the clock and says how much CPU each second took.
const WITH_OWN_CLOCK = `
  import { mock } from 'node:test';
  let tick, usedMs = 0;
  mock.method(globalThis, 'setInterval', (callback) => ((tick = callback), { unref() {} }));
  mock.method(process, 'cpuUsage', (since) => ({ user: usedMs * 1000 - (since?.user ?? 0), system: 0 }));
  function spend(cpuMsASecond, seconds) { while (seconds--) { usedMs += cpuMsASecond; tick(); } }
  compiler.optimiseOnceBusy();`;

function tiersAfter(script, nodeFlags = []) {
  const flags = ['--import=tsx', '--trace-opt', '--no-concurrent-recompilation', '--input-type=module'];
  const input = `${PRELUDE}\n${script}\nheat();`;
  const trace = execFileSync(process.execPath, [...flags, ...nodeFlags], { input, encoding: 'utf8' });
  const compiled = trace.matchAll(/JSFunction hotSum .*\(target (MAGLEV|TURBOFAN)/g);
  return new Set([...compiled].map(([, tier]) => tier));
}

describe('compiling in short steps', () => {
  it('leaves exactly one optimising tier at work, whatever this Node has', () => {
    assert.equal(tiersAfter('compiler.compileInShortSteps();').size, 1);
  });
});

describe('optimising once busy', () => {
  it('optimises nothing in a process that stays under a tenth of a core, however long it runs', () => {
    assert.deepEqual(tiersAfter(`${WITH_OWN_CLOCK} spend(99, 600);`), new Set());
  });

  it('then optimises as usual, also code that was hot before', () => {
    const tiers = tiersAfter(`${WITH_OWN_CLOCK} spend(0, 120); heat(); spend(1000, 6);`);
    assert.ok(tiers.has('TURBOFAN'), [...tiers].join());
  });

  it('turns on no tier that Node was told to leave off', () => {
    const off = ['--no-turbofan', '--no-maglev'];
    assert.deepEqual(tiersAfter(`${WITH_OWN_CLOCK} spend(1000, 6);`, off), new Set());
  });
});
