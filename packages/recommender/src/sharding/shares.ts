import { createHash } from 'node:crypto';
import { SHARD_COUNT } from '@snug/kube';

export function shardOf(namespace: string): number {
  return createHash('sha256').update(namespace).digest().readUInt32BE() % SHARD_COUNT;
}

/** How many shards one member should hold. The members' shares add up to all of them. */
export function fairShare(members: readonly string[], self: string): number {
  const sorted = [...new Set([...members, self])].sort();
  const extra = sorted.indexOf(self) < SHARD_COUNT % sorted.length ? 1 : 0;
  return Math.floor(SHARD_COUNT / sorted.length) + extra;
}
