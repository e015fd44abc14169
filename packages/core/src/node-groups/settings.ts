import type { Expander } from './expanders.ts';
import type { GroupOptions, NodeGroup } from './group.ts';

export interface Range {
  min: number;
  max: number;
}

export interface ScalingSettings extends GroupOptions {
  // The cluster as a whole
  maxNodesTotal: number;
  millicoresTotal: Range;
  memoryBytesTotal: Range;
  maxUnreadyPercentage: number;
  okUnreadyCount: number;
  expendablePriorityCutoff: number;

  // Scale-up
  newPodDelayMs: number;
  expanders: Expander[];
  maxNodesPerScaleUp: number;
  enforceMinSize: boolean;
  forceDaemonSets: boolean;
  startupTaints: string[];
  statusTaints: string[];
  backOff: { initialMs: number; maxMs: number; resetMs: number };

  // Scale-down
  scaleDownEnabled: boolean;
  scaleDownUnready: boolean;
  ignoreDaemonUtilisation: boolean;
  ignoreMirrorUtilisation: boolean;
  delayAfterMs: { add: number; delete: number; failure: number };
  delaysAreLocal: boolean;
  recheckMs: number;
  maxParallelRemovals: number;
  maxParallelDrains: number;
  skipSystemPods: boolean;
  systemPodTimeoutMs: number;
  skipLocalStorage: boolean;
  skipCustomControllers: boolean;
  minReplicaCount: number;
  evictionTolerance: number;

  // Drains
  taintDelayMs: number;
  evictionTimeoutMs: number;
  maxGraceSeconds: number;
  evictDaemonsFrom: { occupied: boolean; empty: boolean };
  confirmTimeoutMs: number;
}

export function optionsOf(group: NodeGroup, settings: ScalingSettings): GroupOptions {
  return { ...settings, ...group.options };
}
