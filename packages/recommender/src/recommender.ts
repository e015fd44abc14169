import { isMadeByEnrolment, keyOf, type Vpa } from '@snug/core/api';
import { MINUTE_MS, readableDuration } from '@snug/core/units';
import { EventRecorder, targetKey } from '@snug/kube';
import { keepEnrolled } from '@snug/kube/enrolment';
import { repeat, within } from '@snug/runtime';
import { CheckpointStore } from './history/checkpoint-store.ts';
import { Collector } from './history/collector.ts';
import { PrometheusLoader } from './history/prometheus-loader.ts';
import { ProcessMetrics } from './monitoring/process-metrics.ts';
import { QualityMetrics } from './monitoring/quality.ts';
import type { RecommenderContext, RecommenderOptions } from './options.ts';
import { Shards } from './sharding/shards.ts';
import { Overwrites } from './status/overwrites.ts';
import { Publisher } from './status/publisher.ts';
import { ClusterView } from './tracking/cluster-view.ts';
import { Gatherer } from './tracking/gatherer.ts';
import { Observer } from './tracking/observer.ts';
import type { Subject } from './tracking/subject.ts';
import { Subjects } from './tracking/subjects.ts';
import { ExternalMetrics } from './usage/external-metrics.ts';
import { Meter } from './usage/meter.ts';
import { MetricsApi } from './usage/metrics-api.ts';
import { Sampler } from './usage/sampler.ts';
import { SamplingLoops } from './usage/sampling-loops.ts';
import type { Lane } from './writes/write-queue.ts';
import { Writer } from './writes/writer.ts';

const PASSES_BEFORE_UNHEALTHY = 5;
// Of the 20 s that a role has to stop. The rest is for releasing the shards, which would else wait out their Leases.
const LAST_SAVES_MS = 17_000;

/** Wires the parts together: watches and usage in; statuses, checkpoints and drift jobs out. */
export class Recommender {
  private readonly stopping = new AbortController();
  private readonly changed = new Gatherer<Subject>((subject) => this.review(subject));
  private readonly view: ClusterView;
  private readonly events: EventRecorder;
  private readonly metrics: ProcessMetrics;
  private readonly subjects: Subjects;
  private readonly history: CheckpointStore | PrometheusLoader;
  private readonly writer: Writer;
  private readonly loops: SamplingLoops;
  private readonly collector: Collector;
  private readonly shards: Shards | undefined;

  constructor(
    private readonly context: RecommenderContext,
    private readonly options: RecommenderOptions,
  ) {
    const { log, gates, registry } = context;
    const view = (this.view = new ClusterView(context));
    const events = (this.events = new EventRecorder(context, 'vpa-recommender'));
    const quality = new QualityMetrics(registry);
    const metrics = (this.metrics = new ProcessMetrics(registry, {
      subjects: () => this.subjects.values(),
      writeBacklog: () => this.writer.backlog,
      shardCount: () => this.shards?.count,
      unownedShardCount: () => this.shards?.unownedCount,
    }));
    const owns = (namespace: string): boolean => this.shards?.owns(namespace) ?? true;

    const source = options.externalMetrics
      ? new ExternalMetrics(context, options.externalMetrics)
      : new MetricsApi(context);
    const meter = new Meter({ source, view, log, onAnswer: (isError) => metrics.countUsageAnswer(isError) });
    const onNews = (subject: Subject, lane: Lane): void => this.writer.save(subject, lane);
    const observer = new Observer({ view, gates, log, quality, metrics, onNews });
    const sampler = new Sampler({ view, observer, meter, events, gates }, options);

    this.history = this.openHistory();
    const checkpoints = this.history instanceof CheckpointStore ? this.history : undefined;
    const subjects = (this.subjects = new Subjects(
      {
        view,
        observer,
        sampler,
        log,
        ownsNamespace: (namespace) => this.shards?.serves(namespace) ?? true,
        loadHistory: (subject, whenReady) => this.history.load(subject, whenReady),
        onChange: (subject) => this.changed.add(subject),
        onNewStrategy: (subject) => {
          subject.hasUnsavedHistory = true;
          onNews(subject, 'paced');
        },
        onLeave: (subject) => void this.writer.flush([subject]),
      },
      options,
    ));

    const patienceMs = 3 * sampler.measurementGapMs;
    const overwrites = new Overwrites(events);
    const publisher = new Publisher({ context, view, meter, metrics, quality, overwrites, patienceMs });
    this.writer = new Writer({ subjects, publisher, checkpoints, metrics, log, mayWriteIn: owns }, options);
    const onSampled = (subject: Subject): void => {
      // The wait for a pod's first status ends without an event.
      observer.noteResizeTrouble(subject);
      this.writer.review(subject);
    };
    this.loops = new SamplingLoops(
      { subjects, sampler, meter, metrics, log, onSampled },
      this.stopping.signal,
    );
    this.collector = new Collector({ view, subjects, checkpoints, log, mayWriteIn: owns });
    this.shards =
      options.sharding &&
      new Shards(context, options.sharding, {
        onChange: () => subjects.syncAll(),
        handOver: (isLeaving) =>
          this.writer.flush([...subjects.values()].filter(({ namespace }) => isLeaving(namespace))),
      });
  }

  async start(): Promise<void> {
    const { view, history, metrics } = this;
    const { log, health } = this.context;
    const { signal } = this.stopping;
    const endLoad = metrics.timeStep('LoadPods');
    await Promise.all([view.synced(), history instanceof CheckpointStore && history.cache.synced()]);
    endLoad();
    if (history instanceof CheckpointStore) this.followCheckpoints(history);

    const endFirstLook = metrics.timeStep('LoadVPAs');
    this.subjects.start();
    endFirstLook();
    this.loops.start();
    this.writer.start(signal);
    await this.shards?.start();
    // The VPAs that enrolment creates name no recommender.
    if (this.options.name === 'default') keepEnrolled(this.context, view.targets);
    repeat(
      this.options.checkpointsGcIntervalMs,
      { action: 'collect unused history', log, signal },
      async () => {
        const endSweep = metrics.timeStep('GarbageCollect');
        await this.collector.sweep();
        endSweep();
      },
    );

    health.addReadinessCheck(() => view.targets.problem);
    health.addLivenessCheck(() => {
      const idleMs = performance.now() - this.loops.lastPassMs;
      const isStuck = idleMs > PASSES_BEFORE_UNHEALTHY * Math.max(this.options.intervalMs, MINUTE_MS);
      return isStuck ? `No pass has ended for ${readableDuration(idleMs)}` : undefined;
    });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    const saving = Promise.resolve(this.shards?.freeze()).then(() => this.writer.stop());
    await (this.shards ? within(LAST_SAVES_MS, saving) : saving);
    await Promise.all([this.shards?.release(), this.events.flush()]);
  }

  private openHistory(): CheckpointStore | PrometheusLoader {
    const { context, events, metrics } = this;
    const { prometheus } = this.options;
    const forerunnerOf = (vpa: Vpa): string | undefined => {
      const enrolled = this.view.targets
        .rivalsOf(vpa)
        .find((rival) => isMadeByEnrolment(rival) && targetKey(rival) === targetKey(vpa));
      return enrolled && keyOf(enrolled);
    };
    if (!prometheus)
      return new CheckpointStore({
        context,
        events,
        forerunnerOf,
        onWrite: () => metrics.checkpointWrites.inc(),
      });
    const server = { ...prometheus.server, onAnswer: metrics.countPrometheusAnswer.bind(metrics) };
    return new PrometheusLoader(
      {
        context,
        isServed: (subject) => this.subjects.has(subject),
        onChange: (subject) => this.changed.add(subject),
      },
      { ...prometheus, server },
    );
  }

  private followCheckpoints(store: CheckpointStore): void {
    store.cache.onChange((entry, before) => {
      const subject = this.subjects.get((entry ?? before)?.vpaKey ?? '');
      if (subject?.history !== 'loaded') return;
      if (entry) {
        store.read(subject, entry);
        this.changed.add(subject);
      } else if (before && subject.model.containers.has(before.container)) {
        // An idle workload has no next sample to bring a deleted checkpoint back.
        subject.hasUnsavedHistory = true;
      }
    });
  }

  private review(subject: Subject): void {
    this.subjects.guarded(subject.key, () => {
      if (this.subjects.has(subject)) this.subjects.catchUp(subject);
      // Catching up may have found another target, and replaced the subject.
      if (!this.subjects.has(subject)) return;
      this.loops.hurry(subject);
      this.writer.review(subject);
    });
  }
}
