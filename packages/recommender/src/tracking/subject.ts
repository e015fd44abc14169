import {
  allContainers,
  isFinished,
  keyOf,
  MOST_NODE_GROUPS,
  namespaceOf,
  type NodeGroupRecommendations,
  type Pod,
  type Vpa,
  type Workload,
} from '@snug/core/api';
import { VpaModel } from '@snug/core/estimation';
import type { ContainerEstimate, EstimationSettings, MemoryFloor, Strategy } from '@snug/core/estimation';
import type { Resource } from '@snug/core/units';
import type { OwnerProblem } from '@snug/kube';
import type { Interruption } from '../history/interruption.ts';
import type { Growth } from '../oom/growths.ts';
import type { Service } from '../usage/no-ready-pod.ts';
import type { LineUp } from './line-ups.ts';
import { chooseNodeLabel } from './node-label.ts';
import type { Sizes } from './pod-sizes.ts';
import { NO_RESIZE_TROUBLE } from './resize-trouble.ts';

export interface TrackedPod {
  pod: Pod;
  /** When it was first seen running. */
  runningSinceMs: number | undefined;
  /** The times of its last sample from annotations, and from the metrics API. */
  simulatedAtMs: number | undefined;
  measuredAtMs: number | undefined;
  /** The latest readings that a node's clock dated in the future. */
  earlyStampsMs?: number[];
  /** Annotations gave only one resource, while metrics might still have come for the other. */
  isHalfSimulated: boolean;
  growths: Growth[] | undefined;
  /** By container, when it was last seen to restart. */
  restartedAtMs?: Map<string, number>;
}

export interface NodeGroups {
  label: string;
  models: Map<string, VpaModel>;
  /** By container, the OOM floors from before this label. Whose kills they were is not known, so every group keeps them. */
  inherited: Map<string, readonly MemoryFloor[]>;
  /** Groups whose hold has kept all their pods from running, and so has ended. */
  unheld: WeakSet<VpaModel>;
  /** The largest requests with which pods have come into each group. */
  arrivals: WeakMap<VpaModel, Sizes>;
}

/** One VPA that this recommender serves: its history, its pods, and what is left to write. */
export class Subject {
  readonly key: string;
  readonly model: VpaModel;
  readonly pods = new Map<string, TrackedPod>();
  /** Where in each period its routine writes fall, so that those of all VPAs are spread evenly. */
  readonly phase = Math.random();
  readonly startedMs: number;
  target: Workload | OwnerProblem = { kind: 'pending', message: '' };
  /** Live pods name it as their owner, which shows that it exists even when it cannot be read. */
  hasTargetPods = false;
  nodeGroups: NodeGroups | undefined;
  /** The label that the VPA names, if no node has it. */
  unknownNodeLabel: string | undefined;
  /** As the status had them when this process took the VPA on. */
  nodeGroupsAtStart: NodeGroupRecommendations | undefined;
  /** The containers that the workload has now. */
  containerNames: readonly string[] = [];
  /** Undefined until the first status has been worked out. */
  lineUps: readonly LineUp[] | undefined;
  /** As last worked out, which the status may trail. */
  estimates: readonly ContainerEstimate[] = [];

  /** `loading` writes nothing. `missing` is a failed or incomplete load from Prometheus, and lets nothing shrink. */
  history: 'loading' | 'missing' | 'loaded' = 'loading';
  /** Why history is `missing`, where Prometheus did answer. */
  historyGap: string | undefined;
  /** The latest, which may have ended. */
  interruption: Interruption | undefined;
  /** False when the VPA has been pointed at another workload, which the status does not describe. */
  trustsStatus = true;
  /** Until the metrics API has been asked, a lack of samples says nothing. */
  wasPolled = false;
  /** Upstream's CRD drops `status.nodeGroups`. */
  losesNodeGroups = false;
  /** An older one drops `status.observedGeneration` too. */
  losesGeneration = false;
  hasUnsavedHistory = false;
  /** In a row, up to the latest. */
  refusedSaves = 0;
  /** Each status write moves this on. It runs ahead of the clock while they come thick and fast. */
  writtenUntilMs = 0;
  /** On this process's clock, since a node's may be behind. */
  lastSampleMs: number | undefined;
  service: Service | undefined;
  resizeTrouble = NO_RESIZE_TROUBLE;
  /** The resources for which a resize policy in the pods last seen restarts a container. Until then, the checkpoint says. */
  restartingResources: readonly Resource[] | undefined;

  constructor(
    vpa: Vpa,
    settings: EstimationSettings,
    strategy: Strategy | undefined,
    nowMs: number,
    private readonly isNodeLabel: (label: string) => boolean = () => true,
  ) {
    this.key = keyOf(vpa);
    this.model = new VpaModel(vpa, settings);
    this.startedMs = nowMs;
    this.nodeGroupsAtStart = vpa.status?.nodeGroups;
    this.configure(vpa, strategy);
  }

  get vpa(): Vpa {
    return this.model.vpa;
  }

  get namespace(): string {
    return namespaceOf(this.vpa);
  }

  get workload(): Workload | undefined {
    return 'metadata' in this.target ? this.target : undefined;
  }

  /** Only a target that exists displaces another's history: a slip in the name must not. */
  get targetExists(): boolean {
    return this.workload !== undefined || this.hasTargetPods;
  }

  /** The history is that of the target from before, and is kept in case the new name is a slip. */
  get hasFormerTargetsHistory(): boolean {
    return (this.vpa.spec.targetRef?.name ?? '') !== this.model.targetName;
  }

  /** The containers of each kind of pod that runs, or may again, with one that the workload no longer has. */
  get formerLineUps(): (readonly string[])[] {
    return (this.lineUps ?? [])
      .map(({ names }) => names)
      .filter((names) => names.some((name) => !this.containerNames.includes(name)));
  }

  /** A stuck rollout still makes pods with a container that was renamed. It comes last, since `kubectl get vpa` shows the first. */
  get namesInStatus(): string[] {
    return [...new Set([...this.containerNames.toSorted(), ...this.formerLineUps.flat().sort()])];
  }

  get models(): VpaModel[] {
    return [this.model, ...(this.nodeGroups?.models.values() ?? [])];
  }

  /** The pods that the histories hold an instance of, whether or not they still exist. */
  get rememberedPods(): string[] {
    return this.models.flatMap(({ containers }) =>
      [...containers.values()].flatMap(({ usage }) => [...usage.instances.keys()]),
    );
  }

  /** Call when the status describes another workload. */
  disownStatus(): void {
    this.trustsStatus = false;
    this.nodeGroupsAtStart = undefined;
  }

  /** Whether a pod that has not finished has this container, which the template may no longer name. */
  runs(containerName: string): boolean {
    return [...this.pods.values()].some(
      ({ pod }) => !isFinished(pod) && allContainers(pod).some(({ name }) => name === containerName),
    );
  }

  configure(vpa: Vpa, strategy: Strategy | undefined): void {
    this.followNodeLabel(vpa);
    for (const model of this.models) model.configure(vpa, strategy);
  }

  /** Starts the groups afresh if the label to group by is no longer the same. */
  followNodeLabel(vpa = this.vpa, former = this.nodeGroups?.label ?? vpa.status?.nodeGroups?.label): void {
    const { label, unknown } = chooseNodeLabel(vpa, former, this.isNodeLabel);
    this.unknownNodeLabel = unknown;
    if (label === this.nodeGroups?.label) return;
    this.nodeGroups = label
      ? { label, models: new Map(), inherited: new Map(), unheld: new WeakSet(), arrivals: new WeakMap() }
      : undefined;
    for (const name of this.model.containers.keys()) this.shareFloors(name);
  }

  /** Undefined when the VPA is not sized by node group, or has too many. */
  groupModel(value: string | undefined): VpaModel | undefined {
    if (!this.nodeGroups || value === undefined) return undefined;
    const { models, inherited } = this.nodeGroups;
    if (!models.has(value) && models.size < MOST_NODE_GROUPS) {
      const model = new VpaModel(this.vpa, this.model.settings, this.model.strategy);
      for (const [name, floors] of inherited) inherit(model, name, floors);
      models.set(value, model);
    }
    return models.get(value);
  }

  /** Has every group, present or to come, keep these OOM floors: by default the container's present ones. */
  shareFloors(container: string, floors = this.model.container(container).oom.floors): void {
    this.nodeGroups?.inherited.set(container, floors);
    for (const model of this.nodeGroups?.models.values() ?? []) inherit(model, container, floors);
  }
}

function inherit(group: VpaModel, name: string, floors: readonly MemoryFloor[]): void {
  if (floors.length === 0) return;
  const container = group.container(name);
  if (container.oom.floors.length === 0) container.oom = { ...container.oom, floors };
}
