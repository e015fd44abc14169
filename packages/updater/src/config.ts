import type { Bus } from '@snug/bus';
import type { UpdateSettings } from '@snug/core/updates';
import type { WatchContext } from '@snug/kube';
import type { Health, Registry } from '@snug/runtime/monitoring';

export interface UpdaterContext extends WatchContext {
  bus: Bus;
  registry: Registry;
  health: Health;
  ownNamespace: string;
}

export interface UpdaterConfig {
  settings: UpdateSettings;
  sweepIntervalMs: number;
  /** For evictions, and separately for resizes. */
  rate: { perSecond: number; burst: number };
  maxPendingReplacements: number;
  /** What stands in for the canary when `proveAdmission` is off. Absent, nothing does. */
  admissionLease?: { name: string; namespace: string; timeoutMs: number };
}
