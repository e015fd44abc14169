import { setMaxListeners } from 'node:events';
import { isReady, isTerminating, type Pod } from '@snug/core/api';
import { API, Cache, KubeClient, slimPod, type WatchContext } from '@snug/kube';
import { createLogger } from '@snug/runtime';
import type { TestCluster } from '../support/index.ts';

export interface Departure {
  pod: Pod;
  /** `namespace/app`. */
  workload: string;
  /** Its Ready siblings at that moment. Absent when the watch was catching up, and so saw no order. */
  readyLeft?: number;
  /** Its siblings that were not terminating, Ready or not. */
  podsLeft: number;
  atMs: number;
}

/** Watches as the cluster's administrator, until the signal fires. */
export function observer(cluster: TestCluster, signal: AbortSignal): WatchContext {
  setMaxListeners(0, signal);
  return {
    kube: KubeClient.connect({ kubeconfig: cluster.kubeconfig }),
    log: createLogger('observer', 'silent'),
    signal,
  };
}

function workloadOf({ metadata }: Pod): string {
  return `${metadata.namespace}/${metadata.labels?.app}`;
}

/** Every pod that leaves, in the API server's own order. */
export class PodHistory {
  readonly departures: Departure[] = [];
  readonly pods: Cache<Pod>;
  private readonly podsOf: (workload: string) => Pod[];

  constructor(context: WatchContext) {
    this.pods = new Cache(context, { resource: API.pods, slim: slimPod });
    this.podsOf = this.pods.index(workloadOf);
    this.pods.onChange((after, before) => {
      if (!before || isTerminating(before) || (after && !isTerminating(after))) return;
      const workload = workloadOf(before);
      const readyLeft = this.pods.problem ? undefined : this.ready(workload).length;
      const podsLeft = this.podsOf(workload).filter((pod) => !isTerminating(pod)).length;
      this.departures.push({ pod: before, workload, readyLeft, podsLeft, atMs: Date.now() });
    });
  }

  ready(workload: string): Pod[] {
    return this.podsOf(workload).filter((pod) => isReady(pod) && !isTerminating(pod));
  }

  departuresOf(workload: string): Departure[] {
    return this.departures.filter((departure) => departure.workload === workload);
  }
}
