import { keyOf, type KubeObject, type Node, type Pod } from '@snug/core/api';
import type { GroupState, Growth, Plan } from '@snug/core/node-groups';
import type { NodesReason } from '@snug/core/reasons';
import { API, EventRecorder, type ApiResource, type Cache } from '@snug/kube';
import type { NodesContext } from './context.ts';
import { NodesMetrics, type PauseReason } from './metrics.ts';

/** Of a batch of like pods, so many get an event. The log and the metrics count them all. */
const MOST_PODS_TOLD = 20;
const WARNINGS = new Set<NodesReason>(['NotTriggerScaleUp', 'ScaleUpFailed', 'ScaleDownFailed']);

/** Says what scaling does and leaves undone: in the log, in events and in metrics. A dry run sends no events. */
export class Reporter {
  readonly metrics: NodesMetrics;
  private readonly events: EventRecorder | undefined;
  /** A state that lasts is logged once, and not on every scan. */
  private saidBefore = new Set<string>();
  private saidNow = new Set<string>();

  constructor(
    private readonly context: NodesContext,
    private readonly pods: Cache<Pod>,
    private readonly dryRun: boolean,
  ) {
    this.metrics = new NodesMetrics(context.registry);
    this.events = dryRun ? undefined : new EventRecorder(context, 'snug-nodes');
  }

  /** Here and not at the end, which a scan that keeps failing never reaches. */
  beginScan(): void {
    [this.saidBefore, this.saidNow] = [this.saidNow, new Set()];
  }

  endScan(): void {
    this.metrics.scans.inc();
  }

  paused(reason: PauseReason, message: string, pending: Pod[]): void {
    this.metrics.paused.reset();
    this.metrics.paused.set({ reason }, 1);
    this.state('warn', 'Node scaling is paused', { reason, detail: message });
    this.tellPods(pending, reason, `No node is added: ${message}`);
  }

  rivalInDryRun(detail: string): void {
    this.state('info', 'Would stand down', { reason: 'OtherAutoscalerActive', detail });
  }

  groups(groups: readonly GroupState[], problems: string[]): void {
    const { groupSize } = this.metrics;
    groupSize.reset();
    for (const { id: group, minSize, maxSize, targetSize } of groups) {
      groupSize.set({ group, bound: 'min' }, minSize);
      groupSize.set({ group, bound: 'max' }, maxSize);
      groupSize.set({ group, bound: 'target' }, targetSize);
      this.state('info', 'Scaling a node group', { group, minSize, maxSize });
    }
    this.metrics.problems.set(problems.length);
    for (const detail of problems)
      this.state('warn', 'Cannot use the provider in full', { reason: 'ProviderProblem', detail });
  }

  plan({ unplaced, verdicts }: Plan, problems: string[]): void {
    this.metrics.paused.reset();
    this.metrics.unplacedPods.set(unplaced.reduce((sum, { pods }) => sum + pods.length, 0));
    for (const { pods, message } of unplaced) {
      if (!message || !pods[0]) continue;
      const detail = [message, ...problems].join('. ');
      this.state('info', 'No node group can take a pod', {
        reason: 'NotTriggerScaleUp',
        pod: keyOf(pods[0]),
        detail,
      });
      this.tellPods(pods, 'NotTriggerScaleUp', `No node is added: ${detail}`);
    }
    this.metrics.verdicts.reset();
    for (const { host, reason, message } of verdicts) {
      this.metrics.verdicts.inc({ reason });
      const isNews = this.state(reason === 'NodeBusy' ? 'debug' : 'info', 'Judged a node', {
        node: host.name,
        reason,
        detail: message,
      });
      if (isNews && reason !== 'NodeBusy') this.tell(API.nodes, host.node, reason, message);
    }
  }

  grown({ group, toSize, reason, pods }: Growth): void {
    const fields = { reason, group: group.id, from: group.targetSize, to: toSize, pods: pods.length };
    if (this.dryRun) return void this.state('info', 'Would grow a node group', fields);
    this.context.log.info(fields, 'Grew a node group');
    this.metrics.added.inc({ group: group.id }, toSize - group.targetSize);
    this.tellPods(pods, reason, `Group ${group.id} grows from ${group.targetSize} to ${toSize} nodes`);
  }

  growthFailed(group: string, detail: string, pods: Pod[] = []): void {
    this.context.log.warn({ reason: 'ScaleUpFailed', group, detail }, 'Could not grow a node group');
    this.metrics.failures.inc({ group, reason: 'ScaleUpFailed' });
    this.tellPods(pods, 'ScaleUpFailed', `Group ${group} could not grow: ${detail}`);
  }

  providerBusy(group: string, detail: string): void {
    this.state('info', 'The provider is busy; trying again', { group, detail });
  }

  nodeLeftAsIs(node: string, detail: string): void {
    this.state('warn', "Could not update a node's marks", { node, detail });
  }

  removing(node: Node, group: string, detail: string): void {
    const fields = { reason: 'ScaleDown', node: node.metadata.name, group, detail };
    this.state('info', this.dryRun ? 'Would remove a node' : 'Removing a node', fields);
    this.tell(API.nodes, node, 'ScaleDown', `Removing the node from group ${group}: ${detail}`);
  }

  evicted(pod: Pod): void {
    this.context.log.info({ reason: 'ScaleDown', pod: keyOf(pod), node: pod.spec.nodeName }, 'Evicted a pod');
    this.tell(API.pods, pod, 'ScaleDown', `Evicted, to remove the unneeded node ${pod.spec.nodeName}`);
  }

  removed(node: Node, group: string): void {
    this.context.log.info({ reason: 'ScaleDown', node: node.metadata.name, group }, 'Removed a node');
    this.metrics.removed.inc({ group });
  }

  removalFailed(node: Node, group: string, detail: string): void {
    this.context.log.warn(
      { reason: 'ScaleDownFailed', node: node.metadata.name, group, detail },
      'Kept a node after all',
    );
    this.metrics.failures.inc({ group, reason: 'ScaleDownFailed' });
    this.tell(API.nodes, node, 'ScaleDownFailed', detail);
  }

  removalOrphaned(node: Node): void {
    const detail = 'its removal was never confirmed, and its group is no longer scaled';
    this.context.log.warn(
      { reason: 'ScaleDownFailed', node: node.metadata.name, detail },
      'Kept a node after all',
    );
    this.tell(API.nodes, node, 'ScaleDownFailed', detail);
  }

  async flush(): Promise<void> {
    await this.events?.flush();
  }

  private state(level: 'debug' | 'info' | 'warn', message: string, fields: object): boolean {
    const identity = JSON.stringify([message, fields]);
    const isNews = !this.saidBefore.has(identity) && !this.saidNow.has(identity);
    this.saidNow.add(identity);
    if (isNews) this.context.log[level](fields, message);
    return isNews;
  }

  private tellPods(pods: Pod[], reason: NodesReason, message: string): void {
    for (const planned of pods.slice(0, MOST_PODS_TOLD)) {
      // An ordered replacement exists only in the plan, under the name of the pod that it replaces.
      const pod = this.pods.get(keyOf(planned));
      if (pod) this.tell(API.pods, pod, reason, message);
    }
  }

  private tell(resource: ApiResource, object: KubeObject, reason: NodesReason, message: string): void {
    this.events?.record(resource, object, {
      type: WARNINGS.has(reason) ? 'Warning' : 'Normal',
      reason,
      message,
    });
  }
}
