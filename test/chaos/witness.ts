import { keyOf, type VpaCheckpoint } from '@snug/core/api';
import { API, Cache, hasStatusCode, type WatchContext } from '@snug/kube';
import { repeat } from '@snug/runtime';
import { PodHistory } from '../loop/pod-history.ts';
import { pod } from '../support/index.ts';

const PROBE_INTERVAL_MS = 250;

/** Watches from outside for what must hold throughout: history is kept, and pods can be created. */
export class Witness {
  readonly violations: string[] = [];
  readonly history: PodHistory;
  readonly checkpoints: Cache<VpaCheckpoint>;
  readonly creationsMs: number[] = [];
  /** While the API server is down or starting, a refused or slow creation is not Snug's doing. */
  isApiServerDown = false;

  constructor(
    private readonly context: WatchContext,
    namespace: string,
  ) {
    this.history = new PodHistory(context);
    this.checkpoints = new Cache(context, { resource: API.checkpoints, slim: (raw: VpaCheckpoint) => raw });
    this.checkpoints.onChange((after, before) => {
      const isShorter = (after?.status?.totalSamplesCount ?? 0) < (before?.status?.totalSamplesCount ?? 0);
      if (before && isShorter) this.violations.push(`The checkpoint ${keyOf(before)} lost history`);
    });
    repeat(PROBE_INTERVAL_MS, { ...context, action: 'create a pod' }, () => this.probe(namespace));
  }

  private async probe(namespace: string): Promise<void> {
    const [sibling] = this.history.pods.values();
    const probe = pod('probe');
    Object.assign(probe.metadata, { namespace, ownerReferences: sibling?.metadata.ownerReferences });
    const wasDown = this.isApiServerDown;
    const startedMs = performance.now();
    try {
      await this.context.kube.create(API.pods, probe, { query: { dryRun: 'All' } });
      if (!wasDown && !this.isApiServerDown) this.creationsMs.push(performance.now() - startedMs);
    } catch (error) {
      const isRefusal = hasStatusCode(error, 400, 403, 422, 500);
      if (isRefusal && !wasDown && !this.isApiServerDown)
        this.violations.push(`A pod was refused: ${error.message}`);
    }
  }
}
