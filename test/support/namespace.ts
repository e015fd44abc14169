import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { isReady, isTerminating } from '@snug/core/api';
import { Api } from './api.ts';
import { quota, usageAnnotations } from './builders.ts';
import type { Quantities } from './builders.ts';
import type { Connection } from './connection.ts';
import { eventually } from './eventually.ts';

export interface HandRecommendation {
  /** `app` by default. */
  containerName?: string;
  target: Quantities;
  /** Each is the target by default. */
  lowerBound?: Quantities;
  upperBound?: Quantities;
  uncappedTarget?: Quantities;
}

/** One test's namespace. `app` is a workload's name, as the builders label its pods. */
export class Namespace extends Api {
  readonly name: string;

  constructor(connection: Connection, name: string) {
    super(connection, name);
    this.name = name;
  }

  /** Those that are not terminating. */
  async pods(app?: string): Promise<any[]> {
    return (await this.list('Pod', app && `app=${app}`)).filter((pod) => !isTerminating(pod));
  }

  /** Waits until there are exactly `count` pods, all Ready. */
  readyPods(app: string, count = 2): Promise<any[]> {
    return eventually(async () => {
      const pods = await this.pods(app);
      assert.deepEqual(
        pods.map(isReady),
        Array(count).fill(true),
        `${this.name}/${app} lacks ${count} Ready pods`,
      );
      return pods;
    });
  }

  /** What each pod's first container requests. */
  async requests(app: string): Promise<Quantities[]> {
    return (await this.pods(app)).map((pod) => pod.spec.containers[0].resources.requests);
  }

  /** A quota beside pods that use `used` of it. A first count that misses a new pod stands for five minutes, so it is taken again. */
  addQuota(hard: Quantities, used: Quantities): Promise<void> {
    return eventually(async () => {
      const { metadata, status } = await this.create(quota(hard));
      if (!isDeepStrictEqual(status.used, used)) await this.delete('ResourceQuota', metadata.name);
      assert.deepEqual(status.used, used);
    });
  }

  setUsage(podName: string, usage: Quantities): Promise<any> {
    return this.patch('Pod', podName, { metadata: { annotations: usageAnnotations(usage) } });
  }

  /** Writes a VPA's recommendation as a recommender would, keeping its other conditions. */
  recommend(vpaName: string, ...containers: HandRecommendation[]): Promise<any> {
    const containerRecommendations = containers.map(({ target, ...rest }) => ({
      containerName: 'app',
      target,
      lowerBound: target,
      upperBound: target,
      uncappedTarget: target,
      ...rest,
    }));
    // Repeated when another writer comes between the read and the write.
    return eventually(async () => {
      const { metadata, status } = await this.get('VPA', vpaName);
      const provided = {
        type: 'RecommendationProvided',
        status: 'True',
        lastTransitionTime: metadata.creationTimestamp,
      };
      const others = (status?.conditions ?? []).filter(({ type }: any) => type !== provided.type);
      return this.patch('VPA', `${vpaName}/status`, {
        metadata: { resourceVersion: metadata.resourceVersion },
        status: { recommendation: { containerRecommendations }, conditions: [provided, ...others] },
      });
    });
  }

  /** A VPA's condition of that type, if it has one. */
  async condition(vpaName: string, type: string): Promise<any> {
    const { status } = await this.get('VPA', vpaName);
    return status?.conditions?.find((condition: any) => condition.type === type);
  }

  async events(reason?: string): Promise<any[]> {
    return (await this.list('Event')).filter((event) => reason === undefined || event.reason === reason);
  }
}
