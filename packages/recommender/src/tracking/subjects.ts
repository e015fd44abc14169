import { misspellsStrategy, strategyFor } from '@snug/core/adaptive';
import { isLive, keyOf, namespaceOf, parseTime, type Pod, type Vpa } from '@snug/core/api';
import type { Logger } from '@snug/runtime';
import type { RecommenderOptions } from '../options.ts';
import type { Sampler } from '../usage/sampler.ts';
import type { ClusterView } from './cluster-view.ts';
import type { Observer } from './observer.ts';
import { Subject } from './subject.ts';

export interface SubjectsParts {
  view: ClusterView;
  observer: Observer;
  sampler: Sampler;
  log: Logger;
  ownsNamespace(namespace: string): boolean;
  /** Fills a new subject's history. It calls back, at once if it can, when the pods may be looked at. */
  loadHistory(subject: Subject, whenReady: () => void): void;
  onChange(subject: Subject): void;
  /** `snug explain` reads the strategy from the checkpoint. */
  onNewStrategy(subject: Subject): void;
  /** A VPA that is deleted or handed to another recommender may come back, and should find its history. */
  onLeave(subject: Subject): void;
}

/** `default` also serves the VPAs that name no recommender. */
function isAddressedTo(recommenderName: string, { spec }: Vpa): boolean {
  const names = spec.recommenders?.length ? spec.recommenders.map(({ name }) => name) : ['default'];
  return names.includes(recommenderName);
}

function oldestFirst(pods: readonly Pod[]): Pod[] {
  return pods
    .map((pod) => ({ pod, createdMs: parseTime(pod.metadata.creationTimestamp) ?? 0 }))
    .sort((a, b) => a.createdMs - b.createdMs)
    .map(({ pod }) => pod);
}

/** The VPAs that this process serves, each kept in step with its target and its pods. */
export class Subjects {
  private readonly byKey = new Map<string, Subject>();
  /** Those whose pods are followed. Kills must not be counted before the stored history is in. */
  private readonly following = new WeakSet<Subject>();
  /** Those with a changed owner. Finding their pods anew is put off, since a rollout changes owners constantly. */
  private readonly behind = new WeakSet<Subject>();

  constructor(
    private readonly parts: SubjectsParts,
    private readonly options: RecommenderOptions,
  ) {}

  get size(): number {
    return this.byKey.size;
  }

  get(key: string): Subject | undefined {
    return this.byKey.get(key);
  }

  has(subject: Subject): boolean {
    return this.byKey.get(subject.key) === subject;
  }

  values(): IterableIterator<Subject> {
    return this.byKey.values();
  }

  /** Call once the view has synced. */
  start(): void {
    const { targets, evictions } = this.parts.view;
    targets.onTouched((key, cause) => cause !== 'pod' && this.sync(key, cause));
    targets.pods.onChange((after, before) => this.followPod(after, before));
    evictions.onChange((after, before) => {
      const pod = after && !before ? this.parts.view.podEvictedBy(after) : undefined;
      if (!after || !pod) return;
      for (const subject of this.subjectsOf(pod)) {
        this.parts.observer.addEviction(subject, pod, after);
        this.parts.onChange(subject);
      }
    });
    this.syncAll();
  }

  syncAll(): void {
    for (const key of this.parts.view.targets.vpas.keys()) this.sync(key, 'owner');
  }

  /** Call before looking at a changed subject. */
  catchUp(subject: Subject): void {
    const hasFirstPod = !subject.targetExists && subject.pods.size > 0;
    if (this.behind.delete(subject) || hasFirstPod) this.follow(subject);
    else this.parts.observer.noteResizeTrouble(subject);
  }

  /** One corrupt VPA must affect only itself. */
  guarded(key: string, work: () => void): void {
    try {
      work();
    } catch (err) {
      this.parts.log.error({ err, vpa: key }, 'Could not handle a VPA');
    }
  }

  private sync(key: string, cause: 'vpa' | 'owner'): void {
    this.guarded(key, () => {
      const vpa = this.parts.view.targets.vpas.get(key);
      const subject = this.byKey.get(key);
      if (!vpa || !this.parts.ownsNamespace(namespaceOf(vpa)) || !isAddressedTo(this.options.name, vpa)) {
        if (subject && this.byKey.delete(key)) this.parts.onLeave(subject);
        return;
      }
      if (!subject) return this.add(vpa);

      const isNewSpec = vpa.metadata.generation !== subject.vpa.metadata.generation;
      const { strategy } = subject.model;
      // A change of strategy drops what the old one has learnt, which a slip must not.
      if (vpa !== subject.vpa)
        subject.configure(
          vpa,
          misspellsStrategy(vpa) ? strategy : strategyFor(vpa, this.options.defaultStrategy),
        );
      if (subject.model.strategy !== strategy && subject.history === 'loaded')
        this.parts.onNewStrategy(subject);
      if (cause === 'owner') this.behind.add(subject);
      if (isNewSpec) this.follow(subject);
      else this.parts.onChange(subject);
    });
  }

  private add(vpa: Vpa, trustsStatus = true): void {
    const strategy = strategyFor(vpa, this.options.defaultStrategy);
    const subject = new Subject(
      vpa,
      this.options.settings,
      strategy,
      Date.now(),
      this.parts.view.isNodeLabel,
    );
    if (!trustsStatus) subject.disownStatus();
    this.findTarget(subject);
    this.byKey.set(subject.key, subject);
    this.parts.loadHistory(subject, () => {
      this.following.add(subject);
      if (this.has(subject)) this.guarded(subject.key, () => this.follow(subject));
    });
  }

  private findTarget(subject: Subject): void {
    const { targets } = this.parts.view;
    subject.target = targets.targetOf(subject.vpa);
    subject.hasTargetPods = !subject.workload && targets.podsOf(subject.vpa).some(isLive);
  }

  private follow(subject: Subject): void {
    const { view, observer, sampler } = this.parts;
    this.findTarget(subject);
    if (!this.following.has(subject)) return;
    if (subject.targetExists && subject.hasFormerTargetsHistory) return this.add(subject.vpa, false);

    const pods = oldestFirst(view.targets.podsOf(subject.vpa));
    const names = new Set(pods.map(({ metadata }) => metadata.name));
    for (const name of [...subject.pods.keys(), ...subject.rememberedPods])
      if (!names.has(name)) observer.forgetPod(subject, name);
    observer.observePods(subject, pods);
    const telling = pods.filter((pod) => isLive(pod) || pod === pods.at(-1));
    if (telling.length > 0) observer.noteResizePolicies(subject, telling);
    observer.noteResizeTrouble(subject);
    for (const tracked of subject.pods.values()) sampler.simulateIfNew(subject, tracked);
    this.parts.onChange(subject);
  }

  private followPod(after: Pod | undefined, before: Pod | undefined): void {
    const { observer, sampler } = this.parts;
    const owning = after ? this.subjectsOf(after) : [];
    for (const subject of before ? this.subjectsOf(before) : []) {
      if (!before || owning.includes(subject)) continue;
      observer.forgetPod(subject, before.metadata.name);
      // It may have been the last with such a resize policy.
      if (subject.model.strategy && subject.restartingResources?.length) this.behind.add(subject);
      this.parts.onChange(subject);
    }
    for (const subject of owning) {
      this.guarded(subject.key, () => {
        if (!after) return;
        observer.observePods(subject, [after]);
        const tracked = subject.pods.get(after.metadata.name);
        if (tracked) sampler.simulateIfNew(subject, tracked, before);
        this.parts.onChange(subject);
      });
    }
  }

  private subjectsOf(pod: Pod): Subject[] {
    const subjects = this.parts.view.targets.vpasOf(pod).flatMap((vpa) => this.byKey.get(keyOf(vpa)) ?? []);
    return subjects.filter((subject) => this.following.has(subject));
  }
}
