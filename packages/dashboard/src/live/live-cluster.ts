import type { Bus } from '@snug/bus';
import { namespaceOf, type Pod, type Vpa } from '@snug/core/api';
import type { Amounts } from '@snug/core/units';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { UsageGauge } from '@snug/inspect/cluster';
import { assumedFlagsNotes, explainVpa } from '@snug/inspect/explain';
import type { Prices } from '@snug/inspect/report';
import { isSimulated, NotSimulatedError, setUsage } from '@snug/inspect/usage';
import { API, Cache, type Lease } from '@snug/kube';
import type { LinkContext } from '@snug/kube/fit';
import { readUpdateSettings, UpdateSources } from '@snug/kube/snapshot';
import { repeat } from '@snug/runtime';
import { Refusal } from '../server/guard.ts';
import type { DashboardSource } from '../server/server.ts';
import type { HealthView, OverviewView, WorkloadView } from '../views.ts';
import { Checkpoints } from './checkpoints.ts';
import { queueDepths, roleHealth } from './health.ts';
import { overviewOf } from './overview.ts';
import { watchTimelines } from './timeline.ts';
import { highest, Workloads } from './workloads.ts';

export interface DashboardContext extends LinkContext {
  bus: Bus;
  prices: Prices;
}

const RECORD_EVERY_MS = 1000;
const POLL_EVERY_MS = 15_000;
const SILENCE_MS = 10_000;

/** The cluster as the page sees it. Its watches start at once, and wait for a cluster that is not there yet. */
export class LiveCluster implements DashboardSource {
  private readonly sources: UpdateSources;
  private readonly checkpoints: Checkpoints;
  private readonly gauge: UsageGauge;
  private readonly workloads: Workloads;
  private readonly leases: Cache<Lease>;
  private readonly timelineOf: ReturnType<typeof watchTimelines>;
  private settings = DEFAULT_UPDATE_SETTINGS;
  private isSynced = false;
  /** A frozen API server breaks no watch, so only a call shows it. */
  private silence: string | undefined;

  constructor(private readonly context: DashboardContext) {
    this.sources = new UpdateSources(context, this.settings.gates);
    const { targets, fit } = this.sources;
    this.checkpoints = new Checkpoints(context);
    this.gauge = new UsageGauge(context, fit.nodes);
    this.workloads = new Workloads({
      targets,
      nodes: fit.nodes,
      checkpoints: this.checkpoints,
      gauge: this.gauge,
      prices: context.prices,
    });
    this.timelineOf = watchTimelines(context);
    const scope = { namespace: context.ownNamespace };
    this.leases = new Cache<Lease>(context, {
      resource: API.leases,
      scope,
      slim: (raw) => raw,
      optional: true,
    });
    this.sources.synced().then(
      () => this.follow(),
      () => {},
    );
  }

  async health(): Promise<HealthView> {
    const { kube, bus } = this.context;
    const part = (name: string, problem?: string): HealthView['parts'][number] => ({
      name,
      isUp: !problem,
      detail: problem ?? 'Connected',
    });
    return {
      cluster: kube.contextName,
      parts: [
        part('cluster', this.sources.problem ?? this.silence),
        ...roleHealth([...this.leases.values()], Date.now(), this.leases.forbiddenKind !== undefined),
        part('Redis', bus.problem),
      ],
      queues: await queueDepths(bus),
    };
  }

  overview(query: URLSearchParams): OverviewView {
    this.requireLive();
    const { workloads } = this;
    return overviewOf(
      workloads.report,
      ({ namespace, vpa }) => workloads.get(`${namespace}/${vpa}`)?.view,
      query,
    );
  }

  async workload(vpaKey: string): Promise<WorkloadView> {
    const checkpoints = await this.checkpoints.read(vpaKey);
    const vpa = this.vpaAt(vpaKey);
    const { sources, settings, gauge, workloads } = this;
    const nowMs = Date.now();
    workloads.catchUp(nowMs);
    const entry = workloads.get(vpaKey);
    if (!entry) throw new Refusal(500, `VPA ${vpaKey} cannot be read.`);

    // The updater may have published its gates since the caches were made.
    const sizingContextOf = (pod: Pod): ReturnType<typeof sources.sizing.contextFor> => ({
      ...sources.sizing.contextFor(pod),
      gates: settings.gates,
    });
    const snapshot = { ...sources.snapshotOf(vpa), sizingContextOf };
    const facts = {
      snapshot,
      settings,
      checkpoints,
      usageOf: gauge.usageOf.bind(gauge),
      notes: settings === DEFAULT_UPDATE_SETTINGS ? assumedFlagsNotes(vpa, this.context.ownNamespace) : [],
    };
    const simulated = snapshot.pods.filter((pod) => isSimulated(pod, sources.fit.nodes));
    const readings = simulated.flatMap((pod) => gauge.usageOf(pod, pod.spec.containers[0]?.name ?? '') ?? []);
    return {
      currency: this.context.prices.currency,
      row: entry.view,
      explanation: explainVpa(facts, nowMs),
      series: [...entry.histories].map(([container, history]) => ({
        container,
        series: history.view(nowMs),
      })),
      timeline: this.timelineOf(vpaKey),
      simulatedUsage: simulated.length > 0 ? highest(readings) : undefined,
    };
  }

  async setUsage(vpaKey: string, usage: Amounts): Promise<void> {
    const vpa = this.vpaAt(vpaKey);
    const { targets, fit } = this.sources;
    const cluster = { kube: this.context.kube, targets, nodes: fit.nodes };
    await setUsage(cluster, namespaceOf(vpa), vpa.spec.targetRef ?? { kind: '', name: '' }, usage).catch(
      (error: unknown) => {
        throw error instanceof NotSimulatedError ? new Refusal(409, error.message) : error;
      },
    );
  }

  private follow(): void {
    const { context, workloads } = this;
    this.isSynced = true;
    workloads.markAllStale();
    repeat(RECORD_EVERY_MS, { ...context, action: 'follow a workload' }, () => workloads.catchUp(Date.now()));
    repeat(POLL_EVERY_MS, { ...context, action: "read usage and the updater's flags" }, async () => {
      try {
        await this.readSettings();
      } finally {
        // In an outage too, or the last readings would be charted as steady usage.
        if (await this.gauge.refresh()) workloads.markAllStale();
      }
    });
  }

  private async readSettings(): Promise<void> {
    const { kube, ownNamespace } = this.context;
    const timer = setTimeout(() => (this.silence = 'the API server does not answer'), SILENCE_MS).unref();
    try {
      this.settings = (await readUpdateSettings(kube, ownNamespace)) ?? this.settings;
      this.silence = undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  private vpaAt(vpaKey: string): Vpa {
    this.requireLive();
    const vpa = this.sources.targets.vpas.get(vpaKey);
    if (!vpa) throw new Refusal(404, `There is no VPA ${vpaKey}.`);
    return vpa;
  }

  /** The page keeps its last figures and shows this, so stale ones never pass for live. */
  private requireLive(): void {
    const problem =
      this.sources.problem ?? this.silence ?? (this.isSynced ? undefined : 'it is still being read');
    if (problem) throw new Refusal(503, `Waiting for the cluster: ${problem}`);
  }
}
