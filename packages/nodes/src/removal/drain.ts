import { NODES_ANNOTATIONS } from '@snug/core/annotations';
import { formatTime, isTerminating, keyOf, parseTime, type Node, type Pod } from '@snug/core/api';
import {
  annotationSays,
  nextDrainStep,
  wouldUseNode,
  type DrainPlan,
  type NodeVerdict,
  type ScalingSettings,
} from '@snug/core/node-groups';
import { SECOND_MS } from '@snug/core/units';
import { API, slimPod, type KubeClient } from '@snug/kube';
import type { ClusterView } from '../cluster-view.ts';
import type { Reporter } from '../reporter.ts';
import type { Evictor } from './evictor.ts';

export interface DrainParts {
  kube: KubeClient;
  view: ClusterView;
  evictor: Evictor;
  reporter: Reporter;
  settings: ScalingSettings;
}

export type DrainState = { kind: 'draining' | 'drained' } | { kind: 'failed'; why: string };

/** The emptying of one tainted node, advanced a step at a time. */
export class Drain implements DrainPlan {
  readonly plannedPods: Set<string | undefined>;
  readonly triedDaemons = new Set<string | undefined>();
  readonly nodeName: string;
  readonly needsDrain: boolean;
  hasCostPods = false;
  lastProgressMs = Infinity;
  /** Why the node could not be removed just now, so that an eviction might be in vain. */
  hold: string | undefined;
  private readonly nodeUid: string | undefined;
  private startMs = Infinity;

  constructor(
    private readonly parts: DrainParts,
    { host, needsDrain = false }: NodeVerdict,
  ) {
    this.nodeName = host.name;
    this.nodeUid = host.node.metadata.uid;
    this.needsDrain = needsDrain;
    this.plannedPods = new Set(parts.view.podsOn(host.name).map(({ metadata }) => metadata.uid));
  }

  /** False for a new node that has taken the name. */
  isOf({ metadata }: Node): boolean {
    return metadata.uid === this.nodeUid;
  }

  /** Why the removal must end at once. It is asked before each step, since a user may step in at any moment. */
  get veto(): string | undefined {
    const node = this.parts.view.feed.nodes.get(this.nodeName);
    const isProtected = node && annotationSays(node, NODES_ANNOTATIONS.scaleDownDisabled.key);
    return isProtected ? 'it has been annotated scale-down-disabled' : undefined;
  }

  /** Evictions start a little later, since the scheduler may not have seen the taint yet. */
  noteTainted(): void {
    this.startMs = this.lastProgressMs = Date.now() + this.parts.settings.taintDelayMs;
  }

  async advance(): Promise<DrainState> {
    for (;;) {
      if (this.veto) return { kind: 'failed', why: this.veto };
      if (Date.now() < this.startMs || this.parts.view.problem) return { kind: 'draining' };
      const step = nextDrainStep(this, this.cachedPods(), this.parts.view.drainContext());
      if (step.kind === 'abort') return { kind: 'failed', why: step.why };
      if (step.kind === 'drained') return { kind: 'drained' };
      if (step.kind === 'wait') return step.isStuck ? this.stuck(step.why) : this.progressing();
      if (this.hold) return this.stuck(this.hold);
      const refusal = await this.evict(step.pod, step.isDaemon);
      if (refusal) return this.stuck(`pod ${keyOf(step.pod)}: ${refusal}`);
      this.progressing();
    }
  }

  /** The cache may be behind, so the last word is the API server's. */
  async isReallyDrained(): Promise<boolean> {
    const { kube, view } = this.parts;
    const pods = await kube.list<Pod>(API.pods, undefined, {
      query: { fieldSelector: `spec.nodeName=${this.nodeName}` },
    });
    return nextDrainStep(this, pods.map(slimPod), view.drainContext()).kind === 'drained';
  }

  /** Fails the drain once it has made no progress for too long. */
  stuck(why: string): DrainState {
    const isLate = Date.now() - this.lastProgressMs > this.parts.settings.evictionTimeoutMs;
    return isLate ? { kind: 'failed', why } : { kind: 'draining' };
  }

  /** Waiting behind another removal is no fault, until a pod comes that may need the node. */
  awaitTurn(): void {
    const { view, settings } = this.parts;
    const node = view.feed.nodes.get(this.nodeName);
    // Creation times are whole seconds.
    const sinceMs = this.startMs - settings.taintDelayMs - SECOND_MS;
    const isKeptOut = (pod: Pod): boolean =>
      node !== undefined &&
      (parseTime(pod.metadata.creationTimestamp) ?? 0) > sinceMs &&
      wouldUseNode(pod, node, settings, Date.now());
    if (!view.pending.some(isKeptOut)) this.progressing();
  }

  private progressing(): DrainState {
    this.lastProgressMs = Date.now();
    return { kind: 'draining' };
  }

  private async evict(pod: Pod, isDaemon: boolean): Promise<string | undefined> {
    const { evictor, reporter } = this.parts;
    if (isDaemon) this.triedDaemons.add(pod.metadata.uid);
    const refusal = await (isDaemon ? evictor.evictOutsideBudget(pod) : evictor.evict(pod));
    if (!refusal) reporter.evicted(pod);
    this.hasCostPods ||= !refusal;
    return isDaemon ? undefined : refusal;
  }

  /** With our own evictions, which the cache may not show yet. */
  private cachedPods(): Pod[] {
    const { view } = this.parts;
    const terminating = (pod: Pod): Pod => ({
      ...pod,
      metadata: { ...pod.metadata, deletionTimestamp: formatTime(Date.now()) },
    });
    return view
      .podsOn(this.nodeName)
      .map((pod) => (view.health.wasEvicted(pod) && !isTerminating(pod) ? terminating(pod) : pod));
  }
}
