import { isKwokNode, keyOf, type Node, type Pod } from '@snug/core/api';
import { hasStatusCode } from '@snug/kube';
import type { Logger } from '@snug/runtime';
import type { ClusterView } from '../tracking/cluster-view.ts';
import { isUnmeasured, type SourceState } from './simulation.ts';
import { describeFailure, type Readings, type SourceProblem, type UsageSource } from './source.ts';

export interface MeterParts {
  source: UsageSource;
  view: ClusterView;
  log: Logger;
  onAnswer(isError: boolean): void;
}

/** Asks the usage source, and remembers how it is doing and which kwok nodes it covers. */
export class Meter {
  state: SourceState = 'unasked';
  problem: SourceProblem | undefined;
  /** kwok nodes that it has had figures for, and those that it has been asked about. */
  private readonly hasHadMetrics = new Map<string, boolean>();

  constructor(private readonly parts: MeterParts) {
    parts.view.nodes.onChange((after, before) => {
      if (before && !after) this.hasHadMetrics.delete(before.metadata.name);
    });
  }

  get source(): UsageSource {
    return this.parts.source;
  }

  isUnmeasured(node: Node): boolean {
    const hasHadMetrics = this.hasHadMetrics.get(node.metadata.name) ?? this.state === 'answering';
    return isUnmeasured(node, this.state, hasHadMetrics, Date.now());
  }

  /** Gives no readings when the source fails. */
  async read(pods: readonly Pod[]): Promise<Readings> {
    const podsByNamespace = new Map<string, string[]>();
    for (const {
      metadata: { name, namespace = '' },
    } of pods) {
      if (!podsByNamespace.get(namespace)?.push(name)) podsByNamespace.set(namespace, [name]);
    }
    try {
      const readings = await this.parts.source.read(podsByNamespace);
      await this.noteCoverage(pods, readings);
      this.enter('answering');
      return readings;
    } catch (error) {
      this.enter(hasStatusCode(error, 404) ? 'absent' : 'failing', error);
      return new Map();
    }
  }

  private async noteCoverage(pods: readonly Pod[], readings: Readings): Promise<void> {
    const { view, source } = this.parts;
    const uncovered = new Set<string>();
    for (const pod of pods) {
      const node = view.nodeOf(pod);
      if (!node || !isKwokNode(node)) continue;
      if (readings.has(keyOf(pod))) this.hasHadMetrics.set(node.metadata.name, true);
      else uncovered.add(node.metadata.name);
    }
    const doubtful = [...uncovered].filter((name) => !this.hasHadMetrics.get(name));
    if (doubtful.length === 0) return;
    // The pods may just be new. A source that cannot tell about nodes has said all that it can.
    const measured = new Set(await source.measuredNodes?.().catch(() => []));
    for (const name of doubtful) this.hasHadMetrics.set(name, measured.has(name));
  }

  private enter(state: SourceState, err?: unknown): void {
    const { source, log } = this.parts;
    this.parts.onAnswer(state !== 'answering');
    if (state === this.state) return;
    this.state = state;
    if (state === 'answering') {
      this.problem = undefined;
      log.info({ source: source.name }, 'Reading usage');
    } else if (state === 'absent') {
      this.problem = {
        reason: 'NoMetricsApi',
        message: `The cluster does not serve usage from ${source.name}.`,
      };
      log.info({ source: source.name }, 'No metrics API: only pods on kwok nodes have usage');
    } else {
      this.problem = { reason: 'MetricsApiFailing', message: `${source.name} ${describeFailure(err)}.` };
      log.warn({ err, source: source.name }, 'Cannot read usage; recommendations stay as they are');
    }
  }
}
