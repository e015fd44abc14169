import { modeOf, type Vpa } from '@snug/core/api';
import { headlineOf, modeObstacle, resizesInPlace } from '@snug/core/updates';
import type { Action, Plan, UpdateSettings } from '@snug/core/updates';
import {
  Counter,
  Gauge,
  Histogram,
  sizeLog2,
  STEP_SECONDS_BUCKETS,
  type Registry,
} from '@snug/runtime/monitoring';

const IN_PLACE_SIZES = 20;
const BY_SIZE = ['vpa_size_log2'];
const BY_MODE = [...BY_SIZE, 'update_mode'];
const OF_VPA = ['vpa_name', 'vpa_namespace'];

const WAITS_ITS_TURN = ['ToleranceReached', 'AwaitingReplacement'];
const CALL_KINDS = ['evict', 'resize', 'surge'] as const;
const CALL_OUTCOMES = ['accepted', 'refused', 'failed'] as const;

type Labels = Record<string, string | number>;

/** A VPA as it was last looked at. */
interface Tally {
  reason: string;
  mode: string;
  pods: number;
  controlled: number;
  evictable: number;
  resizable: number;
  evictedAtMs?: number;
  resizedAtMs?: number;
  /** Its own series, which go when it does. */
  series?: Map<string, [Counter, Labels]>;
}

export interface MetricsOptions {
  settings: UpdateSettings;
  /** Upstream's gauges describe its latest pass. Here, an action counts for this long. */
  sweepIntervalMs: number;
  pendingReplacements: () => number;
}

export class UpdaterMetrics {
  readonly steps: Histogram;
  private readonly tallies = new Map<string, Tally>();
  private readonly calls: Counter;
  private readonly counters: Record<'evicted' | 'notEvicted' | 'resized' | 'notResized', Counter>;

  constructor(
    private readonly registry: Registry,
    private readonly options: MetricsOptions,
  ) {
    const registers = [registry];
    const counter = (name: string, help: string, labels: string[]): Counter =>
      new Counter({ name: `vpa_updater_${name}_total`, help, labelNames: [...labels, ...OF_VPA], registers });
    this.counters = {
      evicted: counter('evicted_pods', 'Evictions that the API server accepted', BY_MODE),
      notEvicted: counter('failed_eviction_attempts', 'Evictions that it refused or failed', [
        ...BY_MODE,
        'reason',
      ]),
      resized: counter(
        'in_place_updated_pods',
        'Resizes and un-boosts that the API server accepted',
        BY_SIZE,
      ),
      notResized: counter(
        'failed_in_place_update_attempts',
        'Resizes and un-boosts that it refused or failed',
        [...BY_SIZE, 'reason'],
      ),
    };
    this.calls = new Counter({
      name: 'snug_updater_calls_total',
      help: 'Evictions, resizes and surges: accepted, refused, or failed with a server error or no answer',
      labelNames: ['kind', 'outcome'],
      registers,
    });
    // A series that is born at 1, as each VPA's is, shows no rate.
    for (const kind of CALL_KINDS) for (const outcome of CALL_OUTCOMES) this.calls.inc({ kind, outcome }, 0);
    this.steps = new Histogram({
      name: 'vpa_updater_execution_latency_seconds',
      help: 'Time taken by a sweep (total), a plan (FilterPods), a proof of admission (AdmissionInit) and a call (EvictPods)',
      labelNames: ['step'],
      buckets: STEP_SECONDS_BUCKETS,
      registers,
    });
    this.defineGauges();
  }

  notePlan(key: string, vpa: Vpa, plan: Plan, shown: Plan): void {
    const { verdicts } = plan;
    const inPlace = resizesInPlace(vpa);
    const isIdle = ['ModeOff', 'ModeInitial'].includes(
      modeObstacle(vpa, this.options.settings)?.reason ?? '',
    );
    this.tallies.set(key, {
      ...this.tallies.get(key),
      reason: headlineOf(shown).reason,
      mode: modeOf(vpa),
      pods: verdicts.length,
      controlled: isIdle ? 0 : verdicts.length,
      evictable: inPlace
        ? 0
        : verdicts.filter(({ kind, reason }) => kind === 'evict' || WAITS_ITS_TURN.includes(reason)).length,
      resizable: inPlace ? verdicts.filter(({ urgency }) => urgency > 0).length : 0,
    });
  }

  noteCall(key: string, { metadata }: Vpa, action: Action, outcome: (typeof CALL_OUTCOMES)[number]): void {
    this.calls.inc({ kind: action.kind, outcome });
    const tally = this.tallies.get(key);
    if (!tally || action.kind === 'surge') return;
    const isResize = action.kind === 'resize';
    const labels: Labels = {
      vpa_size_log2: sizeLog2(tally.pods),
      vpa_name: metadata.name,
      vpa_namespace: metadata.namespace ?? '',
    };
    if (!isResize) labels.update_mode = tally.mode;
    if (outcome === 'accepted') tally[isResize ? 'resizedAtMs' : 'evictedAtMs'] = Date.now();
    else if (!isResize) labels.reason = 'EvictionError';
    else labels.reason = action.reason === 'BoostEnded' ? 'UnboostError' : 'InPlaceUpdateError';
    const name =
      outcome === 'accepted' ? (isResize ? 'resized' : 'evicted') : isResize ? 'notResized' : 'notEvicted';
    this.counters[name].inc(labels);
    (tally.series ??= new Map()).set(Object.values(labels).join(), [this.counters[name], labels]);
  }

  forget(key: string): void {
    for (const [counter, labels] of this.tallies.get(key)?.series?.values() ?? []) counter.remove(labels);
    this.tallies.delete(key);
  }

  private defineGauges(): void {
    const isRecent = (atMs = 0): number => Number(Date.now() - atMs < this.options.sweepIntervalMs);
    const gauge = (name: string, help: string, labels: string[], count: (tally: Tally) => number): void =>
      this.sumOverVpas(`vpa_updater_${name}_total`, help, labels, (tally) =>
        tally.controlled > 0 ? count(tally) : undefined,
      );
    gauge(
      'controlled_pods',
      'Live pods of the VPAs that update them',
      BY_MODE,
      ({ controlled }) => controlled,
    );
    gauge(
      'evictable_pods',
      'Pods that are due, and wait for nothing but their turn',
      BY_MODE,
      ({ evictable }) => evictable,
    );
    gauge('vpas_with_evictable_pods', 'VPAs with such a pod', BY_MODE, ({ evictable }) =>
      Math.sign(evictable),
    );
    gauge(
      'vpas_with_evicted_pods',
      'VPAs with an eviction in the last --updater-interval',
      BY_MODE,
      ({ evictedAtMs }) => isRecent(evictedAtMs),
    );
    gauge(
      'in_place_updatable_pods',
      'Pods that are due in an in-place mode',
      BY_SIZE,
      ({ resizable }) => resizable,
    );
    gauge('vpas_with_in_place_updatable_pods', 'VPAs with such a pod', BY_SIZE, ({ resizable }) =>
      Math.sign(resizable),
    );
    gauge(
      'vpas_with_in_place_updated_pods',
      'VPAs with a resize in the last --updater-interval',
      BY_SIZE,
      ({ resizedAtMs }) => isRecent(resizedAtMs),
    );
    this.sumOverVpas(
      'snug_updater_vpas',
      'VPAs by the reason of their Settled condition',
      ['reason'],
      () => 1,
    );
    const pending: Gauge = new Gauge({
      name: 'snug_updater_pending_replacements',
      help: 'Evicted pods whose replacement is not Ready yet',
      registers: [this.registry],
      collect: () => pending.set(this.options.pendingReplacements()),
    });
  }

  /** Summed when scraped, so that a change to one VPA costs nothing here. */
  private sumOverVpas(
    name: string,
    help: string,
    labelNames: string[],
    count: (tally: Tally) => number | undefined,
  ): void {
    const collect = (): void => {
      gauge.reset();
      if (labelNames === BY_SIZE)
        for (let size = 0; size < IN_PLACE_SIZES; size++) gauge.labels(`${size}`).set(0);
      for (const tally of this.tallies.values()) {
        const value = count(tally);
        const all: Labels = {
          vpa_size_log2: sizeLog2(tally.pods),
          update_mode: tally.mode,
          reason: tally.reason,
        };
        if (value !== undefined) gauge.labels(...labelNames.map((label) => `${all[label]}`)).inc(value);
      }
    };
    const gauge: Gauge = new Gauge({ name, help, labelNames, registers: [this.registry], collect });
  }
}
