import assert from 'node:assert/strict';
import { isReady, isTerminating } from '@snug/core/api';
import { container, deployment, eventually, hpa, node, pod, vpa } from '../../support/index.ts';
import type { Namespace, TestCluster, VpaOptions, WorkloadOptions } from '../../support/index.ts';
import { watchObjects, type Watch } from './watch.ts';

export interface SceneOptions {
  /** Two replicas requesting 100m, by default. */
  workload?: WorkloadOptions;
  vpa?: VpaOptions;
  /** In place of the Deployment `web`. Its pods have the label `app=web`. */
  objects?: object[];
}

/** A workload `web` whose pods were made before its VPA, with a record of what happens to them. */
export class Scene {
  readonly ns: Namespace;
  private readonly seen = { replacements: 0, leastReady: Infinity };
  private watch?: Watch;

  constructor(ns: Namespace) {
    this.ns = ns;
  }

  static async open(cluster: TestCluster, options: SceneOptions = {}): Promise<Scene> {
    const scene = new Scene(await cluster.namespace());
    await scene.ns.create(...(options.objects ?? [deployment('web', options.workload)]));
    await scene.ns.readyPods('web', options.workload?.replicas ?? 2);
    await scene.record(cluster);
    await scene.ns.create(vpa('web', options.vpa));
    return scene;
  }

  async record(cluster: TestCluster): Promise<void> {
    const path = `${await this.ns.path('Pod')}?labelSelector=app%3Dweb`;
    // A busy kwok deletes a pod twice, by name, and so can hit a StatefulSet's replacement. That is not Snug's doing.
    const goneUnevicted = new Set<string>();
    this.watch = await watchObjects(cluster, path, (pods, type, changed) => {
      if (type === 'DELETED' && !wasEvicted(changed)) goneUnevicted.add(changed.metadata.name);
      if (type === 'ADDED' && !goneUnevicted.delete(changed.metadata.name)) this.seen.replacements++;
      const ready = pods.filter((pod) => isReady(pod) && !isTerminating(pod));
      this.seen.leastReady = Math.min(this.seen.leastReady, ready.length);
    });
  }

  /** How many pods have been made since the first ones, and how few were Ready at the worst moment. */
  async disruption(): Promise<{ replacements: number; leastReady: number }> {
    assert.ok(this.watch, 'this scene is not recorded');
    await this.watch.caughtUp();
    return { ...this.seen };
  }

  async replacements(): Promise<number> {
    return (await this.disruption()).replacements;
  }

  recommend(target: Record<string, string> = { cpu: '300m' }): Promise<unknown> {
    return this.ns.recommend('web', { target });
  }

  annotate(annotations: Record<string, string | null>): Promise<unknown> {
    return this.ns.patch('VPA', 'web', { metadata: { annotations } });
  }

  /** Waits for the reason of the `Settled` condition. */
  says(reason: string, message = /./, name = 'web'): Promise<any> {
    return eventually(async () => {
      const settled = await this.ns.condition(name, 'Settled');
      assert.equal(settled?.reason, reason, `${this.ns.name} says ${JSON.stringify(settled)}`);
      assert.match(settled.message, message);
      return settled;
    });
  }

  async cpus(): Promise<string[]> {
    return (await this.ns.requests('web')).map((requests) => requests?.cpu).sort();
  }

  /**
   * Waits until every pod is Ready at this size, and nothing more is due. A quick update writes no `Updating`, so after
   * an earlier `UpToDate` the other conditions may still be the old ones.
   */
  async settlesAt(cpu: string, count = 2): Promise<void> {
    await eventually(async () => {
      const settled = JSON.stringify(await this.ns.condition('web', 'Settled'));
      assert.deepEqual(
        await this.cpus(),
        Array(count).fill(cpu),
        `${this.ns.name}: ${await this.cpus()}, ${settled}`,
      );
    });
    await this.ns.readyPods('web', count);
    await this.says('UpToDate');
  }
}

function wasEvicted({ status }: any): boolean {
  return status.conditions?.some(({ type }: any) => type === 'DisruptionTarget') ?? false;
}

export function budget(name: string, spec: object): object {
  const selector = { matchLabels: { app: 'web' } };
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name },
    spec: { selector, ...spec },
  };
}

/** An HPA on the utilisation of `web` that keeps it at two replicas. */
export function pinnedHpa(resource: string): object {
  return hpa('scaler', resource, 60, { minReplicas: 2, maxReplicas: 2 });
}

/** Options for a node that only the pods of `on(pool)` run on. */
export function pool(name: string, cpu: string): object {
  return { cpu, labels: { pool: name }, taints: [{ key: 'pool', value: name, effect: 'NoSchedule' }] };
}

export function on(name: string): object {
  return { nodeSelector: { pool: name }, tolerations: [{ key: 'pool', value: name }] };
}

/** Makes a node, and gives its objects: two pods at 100m that a resize restarts, and a `neighbour` that defers 500m. */
export async function restartersOnFullNode(cluster: TestCluster, name: string): Promise<object[]> {
  await cluster.api.create(node(name, pool(name, '2')));
  const resizePolicy = [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }];
  const containers = [{ ...container('app', { cpu: '100m' }), resizePolicy }];
  return [
    pod('neighbour', { requests: { cpu: '1700m' }, podSpec: on(name) }),
    deployment('web', { containers, podSpec: on(name) }),
  ];
}
