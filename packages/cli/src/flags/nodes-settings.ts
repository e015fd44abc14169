import type { ScalingSettings } from '@snug/core/node-groups';
import { MIB } from '@snug/core/units';
import type { FlagValues } from '../syntax/index.ts';
import type { NODES_FLAGS } from './nodes.ts';

export function scalingSettingsOf(flags: FlagValues<typeof NODES_FLAGS>): ScalingSettings {
  const scaled = (
    name: 'cores-total' | 'memory-total',
    unit: number,
  ): ScalingSettings['millicoresTotal'] => ({
    min: flags[name].min * unit,
    max: flags[name].max * unit,
  });
  return {
    utilisationThreshold: flags['scale-down-utilization-threshold'],
    gpuUtilisationThreshold: flags['scale-down-gpu-utilization-threshold'],
    unneededMs: flags['scale-down-unneeded-time'],
    unreadyMs: flags['scale-down-unready-time'],
    provisionMs: flags['max-node-provision-time'],
    maxNodesTotal: flags['max-nodes-total'],
    millicoresTotal: scaled('cores-total', 1000),
    memoryBytesTotal: scaled('memory-total', 1024 * MIB),
    maxUnreadyPercentage: flags['max-total-unready-percentage'],
    okUnreadyCount: flags['ok-total-unready-count'],
    expendablePriorityCutoff: flags['expendable-pods-priority-cutoff'],
    newPodDelayMs: flags['new-pod-scale-up-delay'],
    expanders: flags.expander,
    maxNodesPerScaleUp: flags['max-nodes-per-scaleup'],
    enforceMinSize: flags['enforce-node-group-min-size'],
    forceDaemonSets: flags['force-ds'],
    startupTaints: [...flags['startup-taint'], ...flags['ignore-taint']],
    statusTaints: flags['status-taint'],
    backOff: {
      initialMs: flags['initial-node-group-backoff-duration'],
      maxMs: flags['max-node-group-backoff-duration'],
      resetMs: flags['node-group-backoff-reset-timeout'],
    },
    scaleDownEnabled: flags['scale-down-enabled'],
    scaleDownUnready: flags['scale-down-unready-enabled'],
    ignoreDaemonUtilisation: flags['ignore-daemonsets-utilization'],
    ignoreMirrorUtilisation: flags['ignore-mirror-pods-utilization'],
    delayAfterMs: {
      add: flags['scale-down-delay-after-add'],
      delete: flags['scale-down-delay-after-delete'],
      failure: flags['scale-down-delay-after-failure'],
    },
    delaysAreLocal: flags['scale-down-delay-type-local'],
    recheckMs: flags['unremovable-node-recheck-timeout'],
    maxParallelRemovals: flags['max-empty-bulk-delete'] || flags['max-scale-down-parallelism'],
    maxParallelDrains: flags['max-drain-parallelism'],
    skipSystemPods: flags['skip-nodes-with-system-pods'],
    systemPodTimeoutMs: flags['blocking-system-pod-distruption-timeout'],
    skipLocalStorage: flags['skip-nodes-with-local-storage'],
    skipCustomControllers: flags['skip-nodes-with-custom-controller-pods'],
    minReplicaCount: flags['min-replica-count'],
    evictionTolerance: flags['eviction-tolerance'],
    taintDelayMs: flags['node-delete-delay-after-taint'],
    evictionTimeoutMs: flags['max-pod-eviction-time'],
    maxGraceSeconds: flags['max-graceful-termination-sec'],
    evictDaemonsFrom: {
      occupied: flags['daemonset-eviction-for-occupied-nodes'],
      empty: flags['daemonset-eviction-for-empty-nodes'],
    },
    confirmTimeoutMs: flags['provider-confirm-time'],
  };
}
