import type { NodesReason } from '@snug/core/reasons';
import { Counter, Gauge, Histogram, STEP_SECONDS_BUCKETS, type Registry } from '@snug/runtime/monitoring';

export type PauseReason = Extract<NodesReason, 'OtherAutoscalerActive' | 'TooManyUnreadyNodes'>;

export class NodesMetrics {
  readonly groupSize: Gauge;
  readonly verdicts: Gauge;
  readonly unplacedPods: Gauge;
  readonly problems: Gauge;
  readonly paused: Gauge;
  readonly scans: Counter;
  readonly added: Counter;
  readonly removed: Counter;
  readonly failures: Counter;
  readonly decisionSeconds: Histogram;

  constructor(registry: Registry) {
    const registers = [registry];
    const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
      new Gauge({ name, help, labelNames, registers });
    const counter = (name: string, help: string, labelNames: string[] = []): Counter =>
      new Counter({ name, help, labelNames, registers });
    this.groupSize = gauge('snug_nodes_group_size', "Each node group's min, max and target size", [
      'group',
      'bound',
    ]);
    this.verdicts = gauge('snug_nodes_verdicts', 'Nodes of the groups, by why they stay or go', ['reason']);
    this.unplacedPods = gauge(
      'snug_nodes_unplaced_pods',
      'Pending or ordered pods that no node group can take',
    );
    this.problems = gauge(
      'snug_nodes_provider_problems',
      'Settings, groups or templates that cannot be used',
    );
    this.paused = gauge('snug_nodes_paused', '1 while node scaling is paused for this reason', ['reason']);
    this.scans = counter('snug_nodes_scans_total', 'Finished scans of the cluster, paused ones included');
    this.added = counter('snug_nodes_added_total', 'Nodes asked of the provider', ['group']);
    this.removed = counter('snug_nodes_removed_total', 'Drained nodes handed back to the provider', [
      'group',
    ]);
    this.failures = counter('snug_nodes_failures_total', 'Failed scale-ups and removals', [
      'group',
      'reason',
    ]);
    this.decisionSeconds = new Histogram({
      name: 'snug_nodes_decision_seconds',
      help: 'Time taken by one decision on all node groups',
      buckets: STEP_SECONDS_BUCKETS,
      registers,
    });
  }

  forgetGroup(group: string): void {
    this.added.remove({ group });
    this.removed.remove({ group });
    for (const reason of ['ScaleUpFailed', 'ScaleDownFailed']) this.failures.remove({ group, reason });
  }
}
