import { parseTime } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { isLive, leaseSilenceMs, SHARD_COUNT, type Lease } from '@snug/kube';
import { problem, type Finding } from './finding.ts';

// Longer than any handover with the default Leases.
const GRACE_MS = MINUTE_MS;

/** `leases` are those of one group: its shards, and one for each replica. */
export function judgeShards(leases: readonly Lease[], nowMs: number): Finding[] {
  const isShard = ({ metadata }: Lease): boolean => /-shard-\d+$/.test(metadata.name);
  const hasSettled = (lease: Lease): boolean =>
    isLive(lease, nowMs) && nowMs - (parseTime(lease.metadata.creationTimestamp) ?? nowMs) > GRACE_MS;
  if (!leases.some((lease) => !isShard(lease) && hasSettled(lease))) return [];
  const served = leases.filter(
    (lease) => isShard(lease) && (isLive(lease, nowMs) || leaseSilenceMs(lease, nowMs) < GRACE_MS),
  );
  if (served.length >= SHARD_COUNT) return [];
  return [
    problem(
      `${SHARD_COUNT - served.length} of its ${SHARD_COUNT} shards have no owner, so the VPAs in their namespaces stand still.`,
      "The recommender's log says why it cannot hold their Leases, as under a quota on Leases.",
    ),
  ];
}
