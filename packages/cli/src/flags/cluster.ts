import { flag } from '../syntax/index.ts';

/** For every command that talks to a cluster. */
export const CLUSTER_FLAGS = {
  kubeconfig: flag.string(
    '',
    "The kubeconfig file. Without it: KUBECONFIG, the pod's service account, then ~/.kube/config",
  ),
  context: flag.string('', "The kubeconfig's context to use, in place of its current one"),
};

export const NAMESPACE_FLAGS = {
  namespace: flag.string('', "The namespace, in place of the context's", { short: 'n' }),
  'all-namespaces': flag.bool(false, 'Look in every namespace', { short: 'A' }),
};
