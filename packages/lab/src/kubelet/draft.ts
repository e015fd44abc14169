import { containerStatus, formatTime, isSidecar } from '@snug/core/api';
import type { Condition, Container, ContainerStatus, Pod, PodStatus } from '@snug/core/api';
import { readSimulatedUsage } from '@snug/core/usage';

export interface LiveContainer {
  spec: Container;
  status: ContainerStatus & { started?: boolean };
}

export type ReportedStatus = PodStatus & { observedGeneration?: number };
export type ReportedCondition = Condition & { observedGeneration?: number };

/** A log line: fixed text, and fields. */
export type Note = { text: string } & Record<string, string>;

/** A copy of a running pod's status, for the kubelet's decisions to change. */
export class Draft {
  readonly status: ReportedStatus;
  /** The containers and the sidecars. */
  readonly containers: LiveContainer[];
  /** Of each container. */
  readonly usedMemoryBytes: number;
  readonly now: string;
  /** What happened, for the log. */
  readonly notes: Note[] = [];
  /** When the pod next needs a look, even if nothing changes. */
  wakeAtMs: number | undefined;

  constructor(
    readonly pod: Pod,
    readonly nowMs: number,
  ) {
    this.status = structuredClone(pod.status ?? {});
    this.now = formatTime(nowMs);
    this.usedMemoryBytes = readSimulatedUsage(pod.metadata.annotations).amounts.memory ?? 0;
    const sidecars = pod.spec.initContainers?.filter(isSidecar) ?? [];
    this.containers = [...pod.spec.containers, ...sidecars].flatMap((spec) => {
      const status = containerStatus({ ...pod, status: this.status }, spec.name);
      return status ? [{ spec, status }] : [];
    });
  }

  condition(type: string): ReportedCondition | undefined {
    return this.status.conditions?.find((condition) => condition.type === type);
  }

  setCondition(wanted: ReportedCondition): void {
    const present = this.condition(wanted.type);
    const since = present?.status === wanted.status ? present.lastTransitionTime : this.now;
    const next = { reason: undefined, message: undefined, ...wanted, lastTransitionTime: since };
    if (present) Object.assign(present, next);
    else (this.status.conditions ??= []).push(next);
  }

  removeCondition(type: string): void {
    this.status.conditions = this.status.conditions?.filter((condition) => condition.type !== type);
  }

  /** Starts a container anew. Its present state, if that is an end, becomes its last one. */
  restart({ status }: LiveContainer): void {
    if (status.state?.terminated) status.lastState = status.state;
    status.restartCount = (status.restartCount ?? 0) + 1;
    Object.assign(status, { state: { running: { startedAt: this.now } }, ready: true, started: true });
  }

  terminate({ status }: LiveContainer, reason: string, exitCode: number): void {
    const startedAt = status.state?.running?.startedAt ?? this.now;
    const state = { terminated: { reason, exitCode, startedAt, finishedAt: this.now } };
    Object.assign(status, { state, ready: false, started: false });
  }
}
