import { isFinished, isTerminating, type Node, type Vpa } from '@snug/core/api';
import { targetOf } from '@snug/core/estimation';
import { RESOURCES, type Amounts } from '@snug/core/units';
import { isOverruled, type UsageGauge } from '@snug/inspect/cluster';
import { buildReport, marksOf, subjectOf, workloadRow } from '@snug/inspect/report';
import type { Prices, Report, WorkloadRow } from '@snug/inspect/report';
import type { PodTargets, Store } from '@snug/kube';
import type { RowView } from '../views.ts';
import type { Checkpoints } from './checkpoints.ts';
import { History } from './history.ts';
import { stateOf } from './state.ts';

export interface WorkloadSources {
  targets: PodTargets;
  nodes: Store<Node>;
  checkpoints: Checkpoints;
  gauge: UsageGauge;
  prices: Prices;
}

export interface Entry {
  row: WorkloadRow;
  view: RowView;
  histories: Map<string, History>;
}

// The workloads share these points, so that memory does not grow with the cluster.
const POINTS_IN_ALL = 300_000;
const MOST_POINTS = 1200;
const FEWEST_POINTS = 30;

/** One entry for each VPA, worked out again only when something about it has changed. */
export class Workloads {
  private readonly entries = new Map<string, Entry>();
  private readonly stale = new Set<string>();
  private lastReport?: Report;

  constructor(private readonly sources: WorkloadSources) {
    sources.targets.onTouched((vpaKey) => this.stale.add(vpaKey));
    sources.checkpoints.onChange((vpaKey) => this.stale.add(vpaKey));
  }

  get(vpaKey: string): Entry | undefined {
    return this.entries.get(vpaKey);
  }

  get report(): Report {
    this.lastReport ??= buildReport(
      [...this.entries.values()].map(({ row }) => row),
      this.sources.prices,
    );
    return this.lastReport;
  }

  markAllStale(): void {
    for (const vpaKey of this.sources.targets.vpas.keys()) this.stale.add(vpaKey);
  }

  catchUp(nowMs: number): void {
    for (const vpaKey of this.stale) {
      // First, so that a VPA that makes this throw holds up no other.
      this.stale.delete(vpaKey);
      this.lastReport = undefined;
      const vpa = this.sources.targets.vpas.get(vpaKey);
      if (vpa) this.entries.set(vpaKey, this.entryOf(vpaKey, vpa, nowMs));
      else this.entries.delete(vpaKey);
    }
  }

  private entryOf(vpaKey: string, vpa: Vpa, nowMs: number): Entry {
    const { targets, checkpoints, gauge, prices } = this.sources;
    const subject = subjectOf(vpa, this.sources, (container) => checkpoints.historyOf(vpaKey, container));
    // Pods count once, for the VPA that wins them.
    const pods = isOverruled(vpa, targets) ? [] : subject.pods;
    const row = workloadRow({ ...subject, pods }, prices, nowMs);

    const mostPoints = Math.max(FEWEST_POINTS, Math.min(MOST_POINTS, POINTS_IN_ALL / targets.vpas.size));
    const running = pods.filter((pod) => !isFinished(pod) && !isTerminating(pod));
    const histories = row.containers.map(({ name, ...sizes }): [string, History] => {
      const history = this.entries.get(vpaKey)?.histories.get(name) ?? new History();
      const usage = highest(running.flatMap((pod) => gauge.usageOf(pod, name) ?? []));
      history.record({ usage, ...sizes }, nowMs, mostPoints);
      return [name, history];
    });
    return { row, view: viewOf(vpa, row), histories: new Map(histories) };
  }
}

export function highest(readings: readonly Amounts[]): Amounts {
  const peak: Amounts = {};
  for (const resource of RESOURCES) {
    const amounts = readings.flatMap((reading) => reading[resource] ?? []);
    if (amounts.length > 0) peak[resource] = Math.max(...amounts);
  }
  return peak;
}

function viewOf(vpa: Vpa, row: WorkloadRow): RowView {
  const { namespace, pods, confidence, requested, recommended, monthlyCost } = row;
  return {
    namespace,
    vpa: vpa.metadata.name,
    target: targetOf(vpa),
    mode: row.mode ?? '',
    pods,
    confidence,
    requested,
    recommended,
    monthlyCost,
    risks: marksOf(row),
    state: stateOf(vpa),
  };
}
