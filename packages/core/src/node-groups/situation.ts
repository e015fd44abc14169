import type { OwnerReference, Pod, PodDisruptionBudget } from '../api/index.ts';
import type { FitSnapshot, NodeTemplate } from '../fit/index.ts';
import type { PodSizing, ResourceQuota } from '../sizing/index.ts';
import type { ExpanderContext } from './expanders.ts';
import type { NodeGroup } from './group.ts';
import type { ScalingSettings } from './settings.ts';

/** A group, with what Snug has worked out about it. */
export interface GroupState extends NodeGroup {
  template?: NodeTemplate;
  /** Nodes asked for that have not registered, and are still expected. */
  awaited: number;
  /** Why it must not grow for now. */
  growthHold?: string;
  /** Why no removal may start in it for now. */
  removalHold?: string;
  /** Why only its empty nodes may go for now. */
  drainHold?: string;
}

export interface ControllerHealth {
  /** Absent for a kind that keeps no set number of pods. */
  replicas?: number;
  /** Its pods that are Ready, and neither terminating nor just evicted. */
  healthy: number;
  /** When each of those has been Ready for `minReadySeconds`, if that is set. */
  availableAtMs?: readonly number[];
  /** Of a StatefulSet with `OrderedReady`: the first ordinal without a Ready pod. */
  ordinalGap?: number;
}

/** What the rules about evicting a pod need to know. */
export interface DrainContext {
  settings: ScalingSettings;
  nowMs: number;
  /** A built-in controller, by UID. Undefined when it no longer exists. */
  controller(reference: OwnerReference): ControllerHealth | undefined;
  budgetsIn(namespace: string): readonly PodDisruptionBudget[];
  /** The pod that takes an evicted one's place, at the size that admission will give it. */
  successorOf(pod: Pod): Pod;
  /** How that size comes about, for a pod that Snug sizes. */
  sizingOf?(pod: Pod): PodSizing | undefined;
  quotasIn?(namespace: string): readonly ResourceQuota[];
  /** Evicted pods whose successors have no node yet. */
  unplaced?: readonly Pod[];
  /** Of those, one whose successor has not even been made. */
  awaitsSuccessor?(pod: Pod): boolean;
  /** Of those, one for whose successor the scheduler has found no node, not even by preemption. */
  isSuccessorStranded?(pod: Pod): boolean;
}

/** Everything that one decision is made from. */
export interface Situation extends DrainContext, ExpanderContext {
  snapshot: FitSnapshot;
  groups: readonly GroupState[];
  /** Pods without a node. */
  pending: readonly Pod[];
  /** Replacements that the updater wants room for, each with the time when this process first read it. */
  orders: readonly { pod: Pod; replacement: Pod; sinceMs?: number }[];
  /** A pod's successor once any startup boost has ended. */
  settledSuccessorOf?: (pod: Pod) => Pod;
  /** Nodes whose removal is under way. */
  removals: ReadonlyMap<string, { needsDrain: boolean }>;
  unneededSinceMs: ReadonlyMap<string, number>;
  /** Nodes whose removal failed lately, with the cause. */
  failedRemovals: ReadonlyMap<string, string>;
}
