import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

// Each case runs in a process of its own, moves the clock, and says how much CPU each second took.
const PRELUDE = `
  import { syncBuiltinESMExports } from 'node:module';
  import v8 from 'node:v8';
  import { saveMemoryWhileCalm } from '${new URL('thrift.ts', import.meta.url).href}';
  let tick, second = 0, usedMs = 0;
  globalThis.setInterval = (callback) => ((tick = callback), { unref() {} });
  process.cpuUsage = (since) => ({ user: usedMs * 1000 - (since?.user ?? 0), system: 0 });
  const { setFlagsFromString } = v8;
  v8.setFlagsFromString = (flag) => (console.log(second, flag), setFlagsFromString(flag));
  syncBuiltinESMExports();
  function spend(cpuMsASecond, seconds) { while (seconds--) { usedMs += cpuMsASecond; second++; tick(); } }
  function hotSum(count) { let sum = 0; while (count--) sum += count; return sum; }
  function heat() { for (let round = 0; round < 50_000; round++) hotSum(100); }
  saveMemoryWhileCalm();`;

function traceOf(script, nodeFlags = []) {
  const flags = ['--import=tsx', '--trace-opt', '--no-concurrent-recompilation', '--input-type=module'];
  const input = `${PRELUDE}\n${script}`;
  return execFileSync(process.execPath, [...flags, ...nodeFlags], { input, encoding: 'utf8' });
}

function tiersAfter(script, nodeFlags) {
  const compiled = traceOf(`${script} heat();`, nodeFlags).matchAll(
    /JSFunction hotSum .*\(target (MAGLEV|TURBOFAN)/g,
  );
  return [...compiled].map(([, tier]) => tier);
}

describe('saving memory while calm', () => {
  it('optimises nothing in a process that stays under a tenth of a core, however long it runs', () => {
    assert.deepEqual(tiersAfter('spend(99, 600);'), []);
  });

  it('optimises from the first busy spell on, also code that was hot before', () => {
    const tiers = tiersAfter('heat(); spend(1000, 6); spend(0, 600);');
    assert.ok(tiers.includes('TURBOFAN'), tiers.join());
  });

  it('turns on no tier that Node was told to leave off', () => {
    assert.deepEqual(tiersAfter('spend(1000, 6);', ['--no-turbofan', '--no-maglev']), []);
  });

  it('returns free pages except from each busy spell to the end of the next calm minute', () => {
    const trace = traceOf('spend(1000, 10); spend(100, 110); spend(0, 120); spend(500, 12);');
    assert.deepEqual(trace.match(/^\d+ .*optimize-for-size$/gm), [
      '0 --optimize-for-size',
      '6 --no-optimize-for-size',
      '180 --optimize-for-size',
      '252 --no-optimize-for-size',
    ]);
  });
});
