import { controllerOf, type Pod } from '@snug/core/api';
import { hasSucceeded } from './owners.ts';

/** For a question about a pod's owners, within one walk over a workload: siblings come in a row, and share the answer. */
export function onceForSiblings<Answer>(ask: (pod: Pod) => Answer): (pod: Pod) => Answer {
  let last: { pod: Pod; answer: Answer } | undefined;
  return (pod) => {
    if (!last || !areAlike(pod, last.pod)) last = { pod, answer: ask(pod) };
    return last.answer;
  };
}

function areAlike(one: Pod, other: Pod): boolean {
  const [a, b] = [controllerOf(one), controllerOf(other)];
  return (
    one.metadata.namespace === other.metadata.namespace &&
    a?.uid === b?.uid &&
    a?.name === b?.name &&
    a?.kind === b?.kind &&
    a?.apiVersion === b?.apiVersion &&
    // A custom owner is read sooner for a pod that has not.
    hasSucceeded(one) === hasSucceeded(other)
  );
}
