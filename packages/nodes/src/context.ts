import type { Bus } from '@snug/bus';
import type { FeatureGates } from '@snug/core/api';
import type { ScalingSettings } from '@snug/core/node-groups';
import type { LinkContext } from '@snug/kube/fit';
import type { Health, Registry } from '@snug/runtime/monitoring';
import type { OpenProvider } from './providers/open-provider.ts';

export interface NodesContext extends LinkContext {
  bus: Bus;
  gates: FeatureGates;
  registry: Registry;
  health: Health;
}

export interface NodesConfig {
  settings: ScalingSettings;
  openProvider: OpenProvider;
  /** Where the cluster autoscaler's ConfigMaps are. */
  autoscalerNamespace: string;
  scanIntervalMs: number;
  maxPendingReplacements: number;
  /** The name of the Lease that this process holds, if it holds one. */
  ownLease?: string;
  dryRun: boolean;
}
