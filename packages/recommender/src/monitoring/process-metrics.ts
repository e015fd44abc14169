import {
  containerStatus,
  isSidecar,
  modeOf,
  UPDATE_MODES,
  isConditionTrue,
  type Container,
  type Pod,
} from '@snug/core/api';
import {
  CALL_SECONDS_BUCKETS,
  Counter,
  Gauge,
  Histogram,
  STEP_SECONDS_BUCKETS,
} from '@snug/runtime/monitoring';
import type { Registry } from '@snug/runtime/monitoring';
import type { Subject } from '../tracking/subject.ts';

const FIRST_RECOMMENDATION_BUCKETS = [
  1, 2, 5, 7.5, 10, 20, 30, 40, 50, 60, 90, 120, 150, 180, 240, 300, 600, 900, 1800,
];
const BOOLEANS = ['true', 'false'];

export type Step =
  | 'LoadVPAs'
  | 'LoadPods'
  | 'LoadMetrics'
  | 'UpdateVPAs'
  | 'MaintainCheckpoints'
  | 'GarbageCollect'
  | 'total';

/** Read at each scrape. */
export interface ProcessState {
  subjects(): Iterable<Subject>;
  writeBacklog(): number;
  shardCount(): number | undefined;
  unownedShardCount(): number | undefined;
}

/** Upstream's `vpa_recommender_*` series, and Snug's own. No label names an object, so none piles up. */
export class ProcessMetrics {
  readonly firstRecommendationSeconds: Histogram;
  readonly statusWrites: Counter;
  readonly checkpointWrites: Counter;
  readonly failedWrites: Counter;
  private readonly resourceReads: Counter;
  private readonly steps: Histogram;
  private readonly usageAnswers: Counter;
  private readonly prometheusCalls: Counter;
  private readonly prometheusSeconds: Histogram;

  constructor(registry: Registry, state: ProcessState) {
    const registers = [registry];
    const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
      new Counter({ name, help, labelNames, registers });
    const histogram = (name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram =>
      new Histogram({ name, help, buckets, labelNames, registers });
    const gauge = (
      name: string,
      help: string,
      fill: (self: Gauge) => void,
      ...labelNames: string[]
    ): void => {
      const self: Gauge = new Gauge({ name, help, labelNames, registers, collect: () => fill(self) });
    };

    this.firstRecommendationSeconds = histogram(
      'vpa_recommender_recommendation_latency_seconds',
      "From a VPA's creation to its first recommendation",
      FIRST_RECOMMENDATION_BUCKETS,
    );
    this.steps = histogram(
      'vpa_recommender_execution_latency_seconds',
      'The time that each kind of step takes',
      STEP_SECONDS_BUCKETS,
      'step',
    );
    this.usageAnswers = counter(
      'vpa_recommender_metric_server_responses',
      'Reads of the metrics API',
      'is_error',
      'client_name',
    );
    this.prometheusCalls = counter(
      'vpa_recommender_prometheus_client_api_requests_count',
      'Queries that Prometheus answered',
      'code',
      'method',
    );
    this.prometheusSeconds = histogram(
      'vpa_recommender_prometheus_client_api_requests_duration_seconds',
      'The time that Prometheus took over a query',
      CALL_SECONDS_BUCKETS,
      'code',
      'method',
    );
    this.resourceReads = counter(
      'vpa_resources_get_resources_count',
      "Where a changed pod's container resources were read from",
      'source',
    );
    this.statusWrites = counter(
      'snug_recommender_status_writes_total',
      'Statuses written, by what had changed',
      'reason',
    );
    this.checkpointWrites = counter('snug_recommender_checkpoint_writes_total', 'Checkpoints written');
    this.failedWrites = counter(
      'snug_recommender_failed_writes_total',
      'Writes of a status or a checkpoint that failed, other than by a conflict',
    );

    gauge(
      'vpa_recommender_vpa_objects_count',
      'The VPAs that this process serves',
      (self) => countVpas(self, state.subjects()),
      'update_mode',
      'has_recommendation',
      'api',
      'matches_pods',
      'unsupported_config',
    );
    gauge(
      'vpa_recommender_aggregate_container_states_count',
      'Container histories held in memory',
      (self) => {
        const models = [...state.subjects()].flatMap((subject) => subject.models);
        self.set(models.reduce((sum, { containers }) => sum + containers.size, 0));
      },
    );
    gauge('snug_recommender_unsaved_vpas', 'VPAs whose latest checkpoint was refused', (self) =>
      self.set([...state.subjects()].filter(({ refusedSaves }) => refusedSaves > 0).length),
    );
    gauge('snug_recommender_writes_waiting', 'Statuses and checkpoints that wait their turn', (self) =>
      self.set(state.writeBacklog()),
    );
    gauge(
      'snug_recommender_shards',
      'Shards of namespaces that this process holds, of 16; 0 without --sharding',
      (self) => self.set(state.shardCount() ?? 0),
    );
    gauge('snug_recommender_unowned_shards', 'Shards that no process holds; 0 without --sharding', (self) =>
      self.set(state.unownedShardCount() ?? 0),
    );
  }

  /** Gives the function that ends the step. */
  timeStep(step: Step): () => void {
    return this.steps.startTimer({ step });
  }

  countResourceRead(pod: Pod, container: Container): void {
    const kind = isSidecar(container) ? 'InitContainer' : 'Container';
    const isApplied = containerStatus(pod, container.name)?.resources !== undefined;
    this.resourceReads.inc({ source: isApplied ? `Pod.Status.${kind}Statuses` : `Pod.Spec.${kind}s` });
  }

  countUsageAnswer(isError: boolean): void {
    this.usageAnswers.inc({ is_error: String(isError), client_name: 'default-metrics-client' });
  }

  countPrometheusAnswer(code: number, durationSeconds: number): void {
    this.prometheusCalls.inc({ code, method: 'post' });
    this.prometheusSeconds.observe({ code, method: 'post' }, durationSeconds);
  }
}

/** Every combination is there, zeros too, as alerts written for upstream expect. */
function countVpas(gauge: Gauge, subjects: Iterable<Subject>): void {
  const counts = new Map<string, number>();
  for (const { vpa } of subjects) {
    const labels = [
      modeOf(vpa),
      isConditionTrue(vpa, 'RecommendationProvided'),
      'v1',
      !isConditionTrue(vpa, 'NoPodsMatched'),
      isConditionTrue(vpa, 'ConfigUnsupported'),
    ].join();
    counts.set(labels, (counts.get(labels) ?? 0) + 1);
  }
  const combinations = [UPDATE_MODES, BOOLEANS, ['v1beta1', 'v1beta2', 'v1'], BOOLEANS, BOOLEANS].reduce<
    string[][]
  >((heads, values) => heads.flatMap((head) => values.map((value) => [...head, value])), [[]]);
  for (const labels of combinations) gauge.labels(...labels).set(counts.get(labels.join()) ?? 0);
}
