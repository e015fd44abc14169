import { controllerOf, graceSecondsOf, isTerminating, type Pod } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { API, hasStatusCode, wasTurnedDown } from '@snug/kube';
import { SharedBudget, type LinkContext } from '@snug/kube/fit';
import { describeError } from '@snug/runtime';
import type { ClusterView } from '../cluster-view.ts';
import type { NodesConfig } from '../context.ts';

/** A replacement that takes longer no longer holds up other evictions. */
const REPLACEMENT_TIMEOUT_MS = 10 * MINUTE_MS;

/** Evicts within the cluster-wide budget that it shares with the updater. */
export class Evictor {
  private readonly budget: SharedBudget;
  private unreplaced: { pod: Pod; atMs: number }[] = [];
  private attempts = 0;

  constructor(
    private readonly context: LinkContext,
    private readonly view: ClusterView,
    private readonly config: NodesConfig,
  ) {
    this.budget = new SharedBudget(context, {
      holder: 'nodes',
      limit: config.maxPendingReplacements,
      inUse: () => this.attempts + this.countUnreplaced(),
      isShared: () => !config.dryRun,
    });
  }

  /** Undefined once the pod is evicted or gone; otherwise why not. */
  async evict(pod: Pod): Promise<string | undefined> {
    this.attempts++;
    try {
      if (!(await this.budget.covers()))
        return 'the budget shared with the updater (--max-pending-replacements) is used up';
      const refusal = await this.evictOutsideBudget(pod);
      if (!refusal) this.unreplaced.push({ pod, atMs: Date.now() });
      return refusal;
    } finally {
      this.attempts--;
    }
  }

  /** For daemon pods, which get no replacement. */
  async evictOutsideBudget(pod: Pod): Promise<string | undefined> {
    const { name, namespace, uid } = pod.metadata;
    const gracePeriodSeconds = Math.min(graceSecondsOf(pod), this.config.settings.maxGraceSeconds);
    const deleteOptions = { preconditions: { uid }, gracePeriodSeconds };
    const eviction = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name, namespace },
      deleteOptions,
    };
    try {
      await this.context.kube.post(API.pods, pod.metadata, eviction, { subresource: 'eviction' });
    } catch (error) {
      if (!(await this.hasLeftDespite(error, pod))) return describeError(error);
    }
    this.view.health.noteEvicted(pod);
    return undefined;
  }

  /** A call that got no answer, or a gateway's, may have taken effect all the same. */
  private async hasLeftDespite(error: unknown, { metadata }: Pod): Promise<boolean> {
    if (wasTurnedDown(error)) return hasStatusCode(error, 404);
    // Its role may list pods, but not get one.
    const query = { fieldSelector: `metadata.name=${metadata.name}` };
    return this.context.kube.list<Pod>(API.pods, metadata.namespace, { query }).then(
      ([now]) => !now || now.metadata.uid !== metadata.uid || isTerminating(now),
      () => false,
    );
  }

  private countUnreplaced(): number {
    this.unreplaced = this.unreplaced.filter(({ pod, atMs }) => {
      const owner = controllerOf(pod);
      const { replicas, healthy = 0 } = (owner && this.view.health.of(owner)) ?? {};
      return (
        Date.now() - atMs < REPLACEMENT_TIMEOUT_MS &&
        (replicas === undefined ? this.view.health.isStillThere(pod) : healthy < replicas)
      );
    });
    return this.unreplaced.length;
  }
}
