import { API, hasStatusCode, type KubeClient } from '@snug/kube';

/** Lists in a mistyped namespace are merely empty. Someone who may not read namespaces gets no answer. */
export async function namespaceProblem(kube: KubeClient, name: string): Promise<string | undefined> {
  const isMissing = await kube.get(API.namespaces, { name }).then(
    () => false,
    (error: unknown) => hasStatusCode(error, 404) && error.status.details?.name === name,
  );
  return isMissing ? `There is no namespace ${name}` : undefined;
}

export async function requireNamespace(kube: KubeClient, name: string): Promise<void> {
  const problem = await namespaceProblem(kube, name);
  if (problem) throw new Error(problem);
}
