import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

const HOT_LOOP = `
  const { compileInShortSteps } = await import('${new URL('compiler.ts', import.meta.url).href}');
  compileInShortSteps();
  function hotSum(count) { let sum = 0; while (count--) sum += count; return sum; }
  for (let round = 0; round < 50_000; round++) hotSum(100);`;

describe('compiling in short steps', () => {
  it('leaves exactly one optimising tier at work, whatever this Node has', () => {
    const flags = ['--import=tsx', '--trace-opt', '--no-concurrent-recompilation', '--input-type=module'];
    const trace = execFileSync(process.execPath, flags, { input: HOT_LOOP, encoding: 'utf8' });
    const tiers = [...trace.matchAll(/JSFunction hotSum .*\(target (MAGLEV|TURBOFAN)/g)].map(
      ([, tier]) => tier,
    );
    assert.equal(new Set(tiers).size, 1, tiers.join());
  });
});
