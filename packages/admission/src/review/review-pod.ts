import { evictsPods, hasStartupBoost, keyOf, modeOf, type FeatureGates, type Pod } from '@snug/core/api';
import { forNewPods } from '@snug/core/holds';
import { sizePod } from '@snug/core/sizing';
import type { Targets } from '@snug/kube';
import type { SizingSources } from '@snug/kube/sizing';
import type { AdmissionMetrics } from '../metrics.ts';
import { podPatch } from './pod-patch.ts';
import type { ReviewRequest, Verdict } from './protocol.ts';
import { rewind } from './rewind.ts';

// Half of the shortest timeout that a registration can have.
const OWNER_LOOK_UP_MS = 500;

export interface PodReviewTools {
  targets: Targets;
  sources: SizingSources;
  gates: FeatureGates;
  metrics: AdmissionMetrics;
  sendReceipt: (vpaKey: string) => void;
}

export async function reviewPod(request: ReviewRequest, tools: PodReviewTools): Promise<Verdict> {
  // An update that changed resources would be refused.
  if ((request.operation ?? 'CREATE') !== 'CREATE') return {};
  const pod = request.object as Pod;
  pod.metadata.namespace ||= request.namespace;
  const deadlineMs = performance.now() + OWNER_LOOK_UP_MS;
  const found = await tools.targets.findWinner(pod, OWNER_LOOK_UP_MS);
  if (!found) return {};
  const vpa = forNewPods(found.vpa, Date.now());
  if (modeOf(vpa) === 'Off' && !(tools.gates.CPUStartupBoost && hasStartupBoost(vpa))) return {};

  await tools.sources.refreshClaim(pod, found.chain, deadlineMs - performance.now());
  const { operations: rewinding, keepingCpuLimit } = rewind(pod, vpa);
  const sizing = sizePod(pod, vpa, tools.sources.contextUnderReview(pod, found.chain), { kind: 'creation' });
  if (!request.dryRun) {
    for (const { caps } of sizing.containers)
      for (const { reason } of caps) tools.metrics.caps.inc({ reason });
    // A receipt only serves to judge an eviction's outcome.
    if (evictsPods(vpa)) tools.sendReceipt(keyOf(vpa));
  }
  for (const { name, write } of sizing.containers)
    if (keepingCpuLimit.includes(name)) delete write.limits?.cpu;
  return { patch: [...rewinding, ...podPatch(pod, vpa, sizing)] };
}
