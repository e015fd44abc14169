import { keyOf, namespaceOf, type KubeObject, type VpaCheckpoint } from '@snug/core/api';
import { historyIn } from '@snug/inspect/report';
import { API, Cache, type Index, type WatchContext } from '@snug/kube';

interface Summary extends KubeObject {
  vpaKey: string;
  container?: string;
  history?: number;
}

/** Keeps only each checkpoint's name and length. The histograms are fetched for the workload on screen. */
export class Checkpoints {
  private readonly summaries: Cache<Summary, VpaCheckpoint>;
  private readonly summariesOf: Index<Summary>;
  private fetched = new Map<string, VpaCheckpoint>();

  constructor(private readonly context: WatchContext) {
    this.summaries = new Cache(context, { resource: API.checkpoints, slim: summarise, optional: true });
    this.summariesOf = this.summaries.index(({ vpaKey }) => vpaKey);
  }

  onChange(listener: (vpaKey: string) => void): void {
    this.summaries.onChange((after, before) => listener((after ?? before)?.vpaKey ?? ''));
  }

  historyOf(vpaKey: string, container: string): number | undefined {
    return this.summariesOf(vpaKey).find((summary) => summary.container === container)?.history;
  }

  async read(vpaKey: string): Promise<VpaCheckpoint[]> {
    const reads = this.summariesOf(vpaKey).map(async (summary) => {
      const known = this.fetched.get(keyOf(summary));
      if (known?.metadata.resourceVersion === summary.metadata.resourceVersion) return known;
      return this.context.kube.find<VpaCheckpoint>(API.checkpoints, summary.metadata);
    });
    const checkpoints = (await Promise.all(reads)).filter((checkpoint) => checkpoint !== undefined);
    this.fetched = new Map(checkpoints.map((checkpoint) => [keyOf(checkpoint), checkpoint]));
    return checkpoints;
  }
}

function summarise(raw: VpaCheckpoint): Summary {
  const { name, namespace, uid, resourceVersion } = raw.metadata;
  return {
    metadata: { name, namespace, uid, resourceVersion },
    vpaKey: `${namespaceOf(raw)}/${raw.spec?.vpaObjectName}`,
    container: raw.spec?.containerName,
    history: historyIn(raw, Date.now()),
  };
}
