import { formatTime, type Pod, type PodSpec, type UpdateMode, type Vpa } from '@snug/core/api';
import { toRecommendation, type ContainerEstimate } from '@snug/core/estimation';
import { sizePod } from '@snug/core/sizing';
import { amountsOf, RESOURCES, type Resource } from '@snug/core/units';
import { isAction, nextChangeMs, planUpdates, type UpdateSettings } from '@snug/core/updates';

export const CONTAINER_NAME = 'app';
const TEMPLATE: PodSpec = { nodeName: 'node', containers: [{ name: CONTAINER_NAME }] };

export function simulatedVpa(mode: UpdateMode, annotations: Record<string, string> = {}): Vpa {
  return {
    metadata: { name: 'replay', namespace: 'replay', annotations },
    spec: { updatePolicy: { updateMode: mode, minReplicas: 1 } },
  };
}

/** One pod without limits, on a node with room, sized by admission's and the updater's own decisions. */
export class SimulatedWorkload {
  /** Millicores and bytes. */
  requests: Record<Resource, number> = { cpu: 0, memory: 0 };
  private pod: Pod | undefined;
  private planned: ContainerEstimate | undefined;
  private replanAtMs = Infinity;
  private readonly vpa: Vpa;
  private readonly settings: UpdateSettings;

  constructor(vpa: Vpa, settings: UpdateSettings) {
    this.vpa = vpa;
    this.settings = settings;
  }

  /** Says what was done to the pod, if anything. */
  reconcile(estimate: ContainerEstimate, nowMs: number): 'create' | 'resize' | 'evict' | undefined {
    if (nowMs < this.replanAtMs && !this.isNews(estimate)) return undefined;
    this.planned = estimate;
    const containerRecommendations = [toRecommendation(estimate)];
    const vpa = { ...this.vpa, status: { recommendation: { containerRecommendations } } };
    if (!this.pod) {
      const admitted = sizePod(runningPod(TEMPLATE, nowMs), vpa, this.settings, { kind: 'creation' });
      this.run(runningPod(admitted.spec, nowMs));
      return 'create';
    }
    const plan = planUpdates({ vpa, pods: [this.pod] }, this.settings, nowMs);
    const action = plan.verdicts.find(isAction);
    this.replanAtMs = nextChangeMs(plan, nowMs) ?? Infinity;
    if (!action?.sizing) return undefined;
    const { spec } = action.sizing;
    this.run(action.kind === 'resize' ? { ...this.pod, spec } : runningPod(spec, nowMs));
    return action.kind === 'resize' ? 'resize' : 'evict';
  }

  /** As in a cluster, the updater wakes when the target moves or a bound has crossed the request. */
  private isNews(estimate: ContainerEstimate): boolean {
    return RESOURCES.some((resource) => {
      const [now, before] = [estimate[resource], this.planned?.[resource]];
      if (!now || !before) return now !== before;
      const request = this.requests[resource];
      return (
        now.target !== before.target ||
        request < now.lower !== request < before.lower ||
        request > now.upper !== request > before.upper
      );
    });
  }

  private run(pod: Pod): void {
    const { cpu = 0, memory = 0 } = amountsOf(pod.spec.containers[0]?.resources?.requests);
    this.pod = pod;
    this.requests = { cpu, memory };
  }
}

function runningPod(spec: PodSpec, startMs: number): Pod {
  const startTime = formatTime(startMs);
  const owner = {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    name: 'replay',
    uid: 'replay',
    controller: true,
  };
  return {
    metadata: { name: 'replay', namespace: 'replay', uid: startTime, ownerReferences: [owner] },
    spec,
    status: { phase: 'Running', startTime, conditions: [{ type: 'Ready', status: 'True' }] },
  };
}
