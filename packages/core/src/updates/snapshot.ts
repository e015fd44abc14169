import type { Pod, PodDisruptionBudget, Vpa, Workload } from '../api/index.ts';
import type { Fit } from '../fit/index.ts';
import type { BackOff, Failure } from '../holds/index.ts';
import type { SizingContext } from '../sizing/index.ts';
import type { InFlight } from './in-flight.ts';
import type { UpdateSettings } from './settings.ts';
import type { Obstacle } from './verdict.ts';

/** One VPA and what surrounds it. Only `vpa` and `pods` are required: what is absent holds nothing back. */
export interface UpdateSnapshot {
  vpa: Vpa;
  /** The pods that it controls, terminating ones included. */
  pods: readonly Pod[];
  /** Only these get a verdict, or show that a replica runs at its target. The rest still count for every limit. */
  judged?: readonly Pod[];
  /** The name of the VPA that controls its target's pods instead. */
  overruledBy?: string;
  target?: Workload;
  /** The target is of a custom kind, and its first read is under way or will be tried again. */
  isTargetUnread?: boolean;
  /** The pod's controllers, nearest first. */
  ownersOf?: (pod: Pod) => readonly Workload[];
  sizingContextOf?: (pod: Pod) => SizingContext;
  /** The fewest replicas that an HPA may scale the pod's workload to. Undefined without one. */
  leastReplicasOf?: (pod: Pod) => number | undefined;
  budgets?: readonly PodDisruptionBudget[];
  /** Where a replacement would run, once the pod of the same name has gone. */
  place?: (replacement: Pod) => Fit;
  isDraining?: (nodeName: string) => boolean;
  /** Where its taint says. */
  drainedSinceMs?: (nodeName: string) => number | undefined;
  cordonedAtMs?: (nodeName: string) => number | undefined;
  isNodeGone?: (nodeName: string) => boolean;
  isNodeUnreachable?: (nodeName: string) => boolean;
  losesResizes?: (nodeName: string) => boolean;
  /** The pod is on a kwok node, where usage annotations count. */
  isSimulated?: (pod: Pod) => boolean;
  memory?: UpdaterMemory;
}

/** What only the acting updater knows. Losing it costs one attempt at most. */
export interface UpdaterMemory {
  inFlight: readonly InFlight[];
  /** By pod UID. */
  setbacks: ReadonlyMap<string, Setback>;
  /** A replacement that has just turned out badly. */
  failure?: Failure;
  failedAtMs?: number;
}

/** A call for this pod that the API server turned down, and that is not repeated before `untilMs`. */
export interface Setback extends Obstacle {
  untilMs: number;
  /** The change that was asked for, as `describeChanges` puts it. */
  change: string;
  /** The call was to take an open resize back. */
  isWithdrawal?: boolean;
  /** The pod's node is too small for it. From Kubernetes 1.36 the API server says so, in place of the kubelet. */
  isBeyondNode?: boolean;
  /** Other sizes that were refused just before. Forgotten, two would be asked for in turn, without a pause. */
  earlier?: readonly Setback[];
}

/** The same for every pod of one plan. */
export interface Situation {
  snapshot: UpdateSnapshot;
  settings: UpdateSettings;
  backOff: BackOff | undefined;
  nowMs: number;
}
