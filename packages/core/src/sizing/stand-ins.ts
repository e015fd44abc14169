import { recommendationFor, type Vpa } from '../api/index.ts';
import type { Subject } from './subjects.ts';

/**
 * The VPA, with each unrecommended container's own requests as its target, so that it is scaled with the rest.
 * Upstream always does this, and so runs templates that break a pod LimitRange as they are written.
 */
export function withStandIns(vpa: Vpa, subjects: readonly Subject[]): Vpa {
  const containerRecommendations = subjects.map(
    ({ container: { name }, start }) =>
      recommendationFor(vpa, name) ?? { containerName: name, target: start.requests ?? {} },
  );
  return { ...vpa, status: { recommendation: { containerRecommendations } } };
}
