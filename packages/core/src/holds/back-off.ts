import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import type { Vpa } from '../api/index.ts';
import { formatStored, readStored } from './stored.ts';

const FAILURE_REASONS = [
  'PatchOverwritten',
  'WebhookMissed',
  'ReplacementUnchanged',
  'ReplacementNotReady',
  'RestartUndone',
] as const;

/** A replacement that did not turn out as planned. */
export interface Failure {
  reason: (typeof FAILURE_REASONS)[number];
  message: string;
  /** The containers that an eviction cannot change. Absent when that goes for the whole pod. */
  containers?: string[];
  /** How many pods there were before the eviction, where the workload states no number of replicas. */
  livePods?: number;
}

export interface BackOff extends Failure {
  /** How many have failed in a row. */
  failures: number;
  sinceMs: number;
  untilMs: number;
  /** The workload that it is about. Absent when an earlier release stored it. */
  targetName?: string;
}

export function backOffOf(vpa: Vpa): BackOff | undefined {
  const stored = readStored(vpa, UPDATER_ANNOTATIONS.backOff.key);
  if (!stored) return undefined;
  const { reason, message, containers, failures, sinceMs, untilMs, targetName, livePods } = stored;
  const isSound =
    FAILURE_REASONS.some((known) => known === reason) &&
    typeof message === 'string' &&
    (containers === undefined || Array.isArray(containers)) &&
    [failures, sinceMs, untilMs].every(Number.isFinite) &&
    !Number.isNaN(new Date(untilMs as number).getTime());
  const backOff = { reason, message, containers, failures, sinceMs, untilMs } as BackOff;
  if (typeof targetName === 'string') backOff.targetName = targetName;
  if (typeof livePods === 'number') backOff.livePods = livePods;
  return isSound ? backOff : undefined;
}

export function formatBackOff(backOff: BackOff | undefined): string | undefined {
  return backOff && formatStored(backOff);
}
