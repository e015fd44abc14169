import { hasStatusCode, LoginError, type KubeClient } from '@snug/kube';
import { describeError } from '@snug/runtime';
import { note, ok, problem, type Finding } from './finding.ts';

const OLDEST_MINOR = 30;
const FIRST_MINOR_WITH_RESIZE = 33;

/** Gives the client only if the cluster answers. */
export async function checkCluster(
  connect: () => KubeClient,
): Promise<{ kube?: KubeClient; finding: Finding }> {
  try {
    const kube = connect();
    // Anyone may read /version; /api also tries the credentials.
    await kube.request('GET', '/api');
    const { gitVersion } = await kube.request<{ gitVersion: string }>('GET', '/version');
    return { kube, finding: judgeVersion(gitVersion, kube.contextName) };
  } catch (error) {
    const isLogin = error instanceof LoginError || hasStatusCode(error, 401, 403);
    const cure = isLogin
      ? 'Log in again, or choose another user with --kubeconfig or --context.'
      : 'Start the cluster, or choose another with --kubeconfig or --context.';
    return { finding: problem(`${describeError(error)}.`, cure) };
  }
}

export function judgeVersion(version: string, context: string): Finding {
  const minor = Number(/^v?1\.(\d+)/.exec(version)?.[1] ?? Infinity);
  const cluster = `Kubernetes ${version}, in the context ${context}`;
  if (minor < OLDEST_MINOR)
    return problem(`${cluster}, is too old.`, `Upgrade to 1.${OLDEST_MINOR} or later.`);
  if (minor >= FIRST_MINOR_WITH_RESIZE) return ok(`${cluster}.`);
  return note(
    `${cluster}, cannot resize pods in place.`,
    `Use the mode Recreate, or upgrade to 1.${FIRST_MINOR_WITH_RESIZE}.`,
  );
}
