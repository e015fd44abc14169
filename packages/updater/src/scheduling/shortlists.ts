import { isReady, type Pod } from '@snug/core/api';
import { isAction, uidOf, type Verdict } from '@snug/core/updates';

// A workload may be updated faster by one pod in so many. A smaller one has no shortlist.
const PODS_PER_SHARE = 100;
const MOST_RESIZES_AT_ONCE = 16;

interface Shortlist {
  /** The UIDs of the pods that could be updated, the most urgent first. */
  due: Set<string>;
  /** A pod that ran at its target. Without one, a plan lets only one pod go at a time. */
  proofUid: string | undefined;
  share: number;
  hasResizes: boolean;
  isUsed?: boolean;
}

/**
 * Which pods of a large workload its latest whole plan put first. A turn sizes only those, since sizing is most
 * of a plan's cost. A shortlist decides nothing: each pod on it is judged afresh.
 */
export class Shortlists {
  private readonly byVpa = new Map<string, Shortlist>();

  has(key: string): boolean {
    return this.byVpa.has(key);
  }

  /** It has led to an update since its plan. */
  isUsed(key: string): boolean {
    return this.byVpa.get(key)?.isUsed === true;
  }

  /** A hundredth of the workload's pods; zero without a shortlist. */
  shareOf(key: string): number {
    return this.byVpa.get(key)?.share ?? 0;
  }

  /** One goes alone first, so that whatever refuses it is not asked many times over. */
  resizesAtOnce(key: string): number {
    const shortlist = this.byVpa.get(key);
    return shortlist?.isUsed && shortlist.hasResizes ? Math.min(MOST_RESIZES_AT_ONCE, shortlist.share) : 1;
  }

  /** From a plan of all the VPA's pods. */
  note(key: string, verdicts: readonly Verdict[]): void {
    const share = Math.floor(verdicts.length / PODS_PER_SHARE);
    const actions = share > 0 ? verdicts.filter(isAction) : [];
    if (actions.length === 0) return this.forget(key);
    const proof = verdicts.find(({ reason, pod }) => reason === 'UpToDate' && isReady(pod));
    const due = new Set(actions.map(({ pod }) => uidOf(pod)));
    const hasResizes = actions.some(({ kind }) => kind === 'resize');
    this.byVpa.set(key, { due, proofUid: proof && uidOf(proof.pod), share, hasResizes });
  }

  /** Those whose turn it is, the one that may follow, and the proof. Undefined without a shortlist. */
  podsToJudge(key: string, pods: readonly Pod[]): Pod[] | undefined {
    const shortlist = this.byVpa.get(key);
    if (!shortlist) return undefined;
    const first = [...shortlist.due].slice(0, this.resizesAtOnce(key) + 1);
    const uids = new Set([...first, shortlist.proofUid]);
    return pods.filter((pod) => uids.has(uidOf(pod)));
  }

  strike(key: string, updated: Pod): void {
    const shortlist = this.byVpa.get(key);
    if (!shortlist) return;
    shortlist.due.delete(uidOf(updated));
    shortlist.isUsed = true;
  }

  forget(key: string): void {
    this.byVpa.delete(key);
  }
}
