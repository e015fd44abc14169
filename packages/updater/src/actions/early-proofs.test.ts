import assert from 'node:assert/strict';
import { pod, vpa } from '../../../../test/fixtures/updates-examples.ts';
import { EarlyProofs } from './early-proofs.ts';

describe('an early proof of admission', () => {
  const [web, next] = [vpa(), pod('next')];
  async function made({ passes = true, agoMs = 0 } = {}) {
    let nowMs = 0;
    const proofs = new EarlyProofs({ prove: async () => passes }, () => nowMs);
    await proofs.make(web, next);
    nowMs += agoMs;
    return proofs;
  }

  it('serves one attempt', async () => {
    const proofs = await made({ agoMs: 250 });
    assert.deepEqual([proofs.take(web, next), proofs.take(web, next)], [true, false]);
  });

  it('serves none if it failed, or is old', async () => {
    assert.equal((await made({ passes: false })).take(web, next), false);
    assert.equal((await made({ agoMs: 251 })).take(web, next), false);
  });

  it('serves no other version of the VPA or the pod', async () => {
    assert.equal((await made()).take({ ...web }, next), false);
    assert.equal((await made()).take(web, { ...next }), false);
  });
});
