import { createHash } from 'node:crypto';

/** Fixed, since two recommenders that counted differently could both hold a namespace. */
export const SHARD_COUNT = 16;

export function shardOf(namespace: string): number {
  return createHash('sha256').update(namespace).digest().readUInt32BE() % SHARD_COUNT;
}

/** How many shards one member should hold. The members' shares add up to all of them. */
export function fairShare(members: readonly string[], self: string): number {
  const sorted = [...new Set([...members, self])].sort();
  const extra = sorted.indexOf(self) < SHARD_COUNT % sorted.length ? 1 : 0;
  return Math.floor(SHARD_COUNT / sorted.length) + extra;
}
