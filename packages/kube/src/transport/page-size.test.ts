import assert from 'node:assert/strict';
import { KubeClient } from './client.ts';
import { API } from './resources.ts';

/** The limits that are asked for, of a list of so many objects. */
async function limitsFor(total, { tellsRemaining = true, ...options } = {}) {
  const limits = [];
  const request = async (_method, _path, { query }) => {
    const end = Math.min(total, Number(query.continue ?? 0) + query.limit);
    limits.push(query.limit);
    const metadata = {
      continue: end < total ? String(end) : '',
      ...(tellsRemaining && { remainingItemCount: total - end }),
    };
    return { metadata, items: Array.from({ length: end - Number(query.continue ?? 0) }) };
  };
  const kube = Object.assign(new KubeClient(undefined), { request });
  assert.equal((await kube.list(API.pods, undefined, options)).length, total);
  return limits;
}

describe("the size of a list's pages", () => {
  for (const [total, options, largest, pages] of [
    [2000, {}, 100, 20],
    [20_000, {}, 200, 101],
    [150_000, {}, 1000, 151],
    [150_000, { tellsRemaining: false }, 1000, 381],
    [20_000, { query: { limit: 50 } }, 50, 400],
  ]) {
    it(`reaches ${largest} for ${total} objects with ${JSON.stringify(options)}`, async () => {
      const limits = await limitsFor(total, options);
      assert.deepEqual([Math.max(...limits), limits.length], [largest, pages]);
    });
  }

  it('is asked anew for each page', async () => {
    const wishes = [20, undefined, 20];
    assert.deepEqual(await limitsFor(200, { pageSize: () => wishes.shift() }), [20, 100, 20, 100]);
  });
});
