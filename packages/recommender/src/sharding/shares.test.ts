import assert from 'node:assert/strict';
import { SHARD_COUNT } from '@snug/kube';
import { fairShare, shardOf } from './shares.ts';

describe('shards', () => {
  it('are all shared out, evenly, among any number of members', () => {
    for (let count = 1; count <= 20; count++) {
      const members = Array.from({ length: count }, (_, index) => `member-${index}`);
      const shares = members.map((member) => fairShare(members, member));
      assert.equal(
        shares.reduce((sum, share) => sum + share),
        SHARD_COUNT,
      );
      assert.ok(Math.max(...shares) - Math.min(...shares) <= 1);
    }
  });

  it('hold the same namespaces in every release, or an upgrade would make two writers', () => {
    // The fourth byte of each name's SHA-256, modulo 16.
    assert.deepEqual(['default', 'kube-system'].map(shardOf), [1, 0]);
  });
});
