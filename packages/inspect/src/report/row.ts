import {
  isFinished,
  isTerminating,
  modeOf,
  namespaceOf,
  onNode,
  parseTime,
  type Pod,
  type StringMap,
  type UpdateMode,
  type Vpa,
  type Workload,
} from '@snug/core/api';
import { amountsOf, RESOURCES, type Amounts, type Resource } from '@snug/core/units';
import type { Confidence } from './confidence.ts';
import { priced, zero, type Footprint } from './footprint.ts';
import { oomKillsIn } from './oom-kills.ts';
import type { Prices } from './prices.ts';
import { requestsIn, reservationsOf } from './reservations.ts';

/** A workload with its recommendation. Without a VPA in the cluster, `vpa` is one made up to carry it. */
export interface Subject {
  vpa: Vpa;
  isVpaInCluster: boolean;
  workload?: Workload;
  pods: readonly Pod[];
  confidence: Confidence;
  /** Its CPU target follows the load through the day. */
  followsLoad?: boolean;
  /** Needed for a DaemonSet that is sized by node group. */
  nodeLabelsOf?: (pod: Pod) => StringMap | undefined;
}

export interface ContainerRow {
  name: string;
  /** Of the newest pod. */
  request: Amounts;
  target: Amounts;
  lowerBound: Amounts;
  upperBound: Amounts;
}

export interface WorkloadRow extends Footprint {
  namespace: string;
  kind: string;
  name: string;
  vpa: string | null;
  mode: UpdateMode | null;
  confidence: Confidence;
  starved: Resource[];
  unrequested: Resource[];
  oomKilled: boolean;
  containers: ContainerRow[];
}

export function workloadRow(subject: Subject, prices: Prices, nowMs: number): WorkloadRow {
  const { vpa, isVpaInCluster } = subject;
  const pods = subject.pods.filter((pod) => !isFinished(pod) && !isTerminating(pod)).sort(newestFirst);
  const recommendations = vpa.status?.recommendation?.containerRecommendations ?? [];
  const sums = { requested: zero(), recommended: zero(), wasted: zero(), missing: zero() };
  const starved = new Set<Resource>();
  const unrequested = new Set<Resource>();

  for (const pod of pods) {
    const local = onNode(vpa, subject.nodeLabelsOf?.(pod));
    for (const resource of RESOURCES) {
      for (const { request, wanted, starvesBelow } of reservationsOf(pod, local, resource)) {
        sums.requested[resource] += request;
        sums.recommended[resource] += wanted;
        sums[request > wanted ? 'wasted' : 'missing'][resource] += Math.abs(request - wanted);
        if (request === 0) unrequested.add(resource);
        else if (request < starvesBelow) starved.add(resource);
      }
    }
  }

  return {
    namespace: namespaceOf(vpa),
    kind: vpa.spec.targetRef?.kind ?? '',
    name: vpa.spec.targetRef?.name ?? '',
    vpa: isVpaInCluster ? vpa.metadata.name : null,
    mode: isVpaInCluster ? modeOf(vpa) : null,
    confidence: recommendations.length === 0 ? 'none' : subject.confidence,
    starved: RESOURCES.filter((resource) => starved.has(resource)),
    unrequested: RESOURCES.filter((resource) => unrequested.has(resource)),
    oomKilled: subject.pods.some((pod) => oomKillsIn(pod, nowMs).length > 0),
    ...priced(pods.length, sums, prices),
    containers: recommendations.map(({ containerName: name, target, lowerBound, upperBound }) => ({
      name,
      request: (pods[0] && requestsIn(pods[0]).get(name)) ?? {},
      target: amountsOf(target),
      lowerBound: amountsOf(lowerBound),
      upperBound: amountsOf(upperBound),
    })),
  };
}

function newestFirst(a: Pod, b: Pod): number {
  return (parseTime(b.metadata.creationTimestamp) ?? 0) - (parseTime(a.metadata.creationTimestamp) ?? 0);
}
