import { policyFor, type Vpa } from '../api/index.ts';
import type { Amounts } from '../units/index.ts';
import { ContainerModel } from './container-model.ts';
import { rulesFor } from './container-rules.ts';
import { deriveResource } from './derive.ts';
import { afterRequest, type OomKill } from './oom-evidence.ts';
import type { EstimationSettings } from './settings.ts';
import type { ContainerEstimate } from './status-form.ts';
import type { Strategy, UsageSample } from './strategy.ts';

export interface RecommendOptions {
  /** The containers that the pods have now. By default, every one that has been seen. */
  containerNames?: readonly string[];
  /** By container name, sizes that the target may not go below. */
  holdAt?: ReadonlyMap<string, Amounts>;
}

/** One VPA's history: samples and OOM kills in, a recommendation out. It has no clock and does no I/O. */
export class VpaModel {
  readonly settings: EstimationSettings;
  readonly containers = new Map<string, ContainerModel>();
  vpa: Vpa;
  /** The workload whose history this is, which `configure` does not change. */
  targetName: string;
  /** Undefined for `classic`. */
  strategy: Strategy | undefined;

  constructor(vpa: Vpa, settings: EstimationSettings, strategy?: Strategy) {
    this.vpa = vpa;
    this.targetName = vpa.spec.targetRef?.name ?? '';
    this.settings = settings;
    this.strategy = strategy;
  }

  /** Takes up a changed VPA. The history stays. */
  configure(vpa: Vpa, strategy?: Strategy): void {
    for (const container of this.containers.values()) {
      container.rules = rulesFor(vpa, container.name, this.settings);
      if (strategy?.name !== this.strategy?.name) container.follow(strategy);
    }
    this.vpa = vpa;
    this.strategy = strategy;
  }

  container(name: string): ContainerModel {
    let container = this.containers.get(name);
    if (!container) {
      container = new ContainerModel(name, rulesFor(this.vpa, name, this.settings), this.strategy);
      this.containers.set(name, container);
    }
    return container;
  }

  /** Returns false for a sample that is repeated or out of order. */
  addSample(containerName: string, sample: UsageSample): boolean {
    return this.container(containerName).addSample(sample);
  }

  addOom(containerName: string, kill: OomKill): void {
    this.container(containerName).addOom(kill);
  }

  /** Notes the memory request of a new or resized container, so that a shrink can be undone. */
  noteMemoryRequest(containerName: string, bytes: number, timeMs: number, isTried = false): void {
    const container = this.container(containerName);
    container.oom = afterRequest(
      container.oom,
      { requestBytes: bytes, timeMs, isTried },
      container.rules.settings,
    );
  }

  /**
   * What the pod used stays in the history. Given the time, a name with an ordinal keeps its open interval, since a
   * StatefulSet's next pod takes that name, and must not add a second peak for the day.
   */
  forgetPod(pod: string, nowMs = Infinity): void {
    const mayReturn = /-\d{1,4}$/.test(pod);
    for (const { usage } of this.containers.values()) {
      if (!mayReturn || (usage.instances.get(pod)?.intervalEndMs ?? 0) <= nowMs) usage.instances.delete(pod);
    }
  }

  /** Containers without samples take their share of the floor too, so it does not move when theirs come. */
  floorShare(containerNames: readonly string[]): number {
    return Math.max(1, containerNames.filter((name) => policyFor(this.vpa, name)?.mode !== 'Off').length);
  }

  /** Sorted by container name. Without evidence there is no estimate, rather than one at the floor. */
  recommend(nowMs: number, options: RecommendOptions = {}): ContainerEstimate[] {
    const names = options.containerNames ?? [...this.containers.keys()];
    const floorShare = this.floorShare(names);
    const estimates: ContainerEstimate[] = [];
    for (const containerName of names.length > 1 ? names.toSorted() : names) {
      const container = this.containers.get(containerName);
      if (!container) continue;
      const estimate: ContainerEstimate = { containerName };
      for (const resource of container.rules.resources) {
        if (container.usage[resource].isEmpty) continue;
        const holdAt = options.holdAt?.get(containerName)?.[resource];
        estimate[resource] = deriveResource(container, resource, {
          vpa: this.vpa,
          nowMs,
          floorShare,
          holdAt,
        });
      }
      if (estimate.cpu || estimate.memory) estimates.push(estimate);
    }
    return estimates;
  }
}
