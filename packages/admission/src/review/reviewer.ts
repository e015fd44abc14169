import type { Logger } from '@snug/runtime';
import { subjectOf, type ReviewRequest, type Verdict } from './protocol.ts';
import { reviewPod, type PodReviewTools } from './review-pod.ts';
import { reviewVpa } from './review-vpa.ts';

const LOG_GAP_MS = 1000;

export type Reviewer = (request: ReviewRequest) => Promise<Verdict>;

/** Never rejects: on a failure of Snug's own, the object goes through as it is. */
export function createReviewer(tools: PodReviewTools, log: Logger): Reviewer {
  let loggedAtMs = -Infinity;
  return async (request) => {
    const subject = subjectOf(request);
    try {
      if (subject === 'Pod') return await reviewPod(request, tools);
      return subject === 'VPA' ? await reviewVpa(request, tools.targets, tools.gates) : {};
    } catch (err) {
      if (performance.now() - loggedAtMs >= LOG_GAP_MS) {
        loggedAtMs = performance.now();
        log.error(
          { err, subject, namespace: request.namespace, name: nameOf(request) },
          'Could not review an object; let it through',
        );
      }
      return { hasFailed: true };
    }
  };
}

/** A controller's pod has only the start of a name yet. */
function nameOf({ name, object }: ReviewRequest): string | undefined {
  return name || (object as { metadata?: { generateName?: string } } | undefined)?.metadata?.generateName;
}
