import type { Pod, Vpa } from '@snug/core/api';
import type { AdmissionProof } from '../admission-proof.ts';

// Long enough to outlast the eviction before it. A webhook that fails within this time goes unnoticed for one pod.
const GOOD_FOR_MS = 250;

/** Proves admission for a workload's next eviction while one is under way. That spares the next a wait, and so a second plan. */
export class EarlyProofs {
  /** By the cached objects themselves: any change to the VPA or the pod voids a proof. */
  private readonly byVpa = new WeakMap<Vpa, { pod: Pod; atMs: number }>();

  constructor(
    private readonly proof: Pick<AdmissionProof, 'prove'>,
    private readonly nowMs = (): number => performance.now(),
  ) {}

  async make(vpa: Vpa, pod: Pod): Promise<void> {
    const isProved = await this.proof.prove({ vpa, podLabels: pod.metadata.labels });
    if (isProved) this.byVpa.set(vpa, { pod, atMs: this.nowMs() });
  }

  /** Each proof serves one attempt. */
  take(vpa: Vpa, pod: Pod): boolean {
    const made = this.byVpa.get(vpa);
    this.byVpa.delete(vpa);
    return made?.pod === pod && this.nowMs() - made.atMs <= GOOD_FOR_MS;
  }
}
