import { print } from '@snug/runtime/terminal';
import { CLUSTER_FLAGS } from '../flags/cluster.ts';
import { asJson, formatOf, outputFlags } from '../flags/output.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  details: `Changes nothing in the cluster. Exits with 1 if it finds a problem.

Environment:
  REDIS_URL   a Redis to try from here; without it, the updater's own report is used
  NAMESPACE   as --namespace`,
  flags: {
    ...CLUSTER_FLAGS,
    namespace: flag.string(
      '',
      'Where Snug keeps its own objects; by default, where its pods are, or kube-system',
      { short: 'n' },
    ),
    strict: flag.bool(false, 'Also exit with 1 if the kubeconfig has no right to make a check'),
    ...outputFlags('text'),
  },
  async run({ flags }) {
    const [{ KubeClient }, { createLogger }, { diagnose, diagnosisText }, { openBus }] = await Promise.all([
      import('@snug/kube'),
      import('@snug/runtime'),
      import('@snug/setup/doctor'),
      import('../wiring/open-bus.ts'),
    ]);
    const quietly = { log: createLogger('doctor', 'silent'), signal: new AbortController().signal };
    const diagnosis = await diagnose(() => KubeClient.connect(flags), {
      ownNamespace: flags.namespace || process.env.NAMESPACE,
      openBus: process.env.REDIS_URL ? (kube) => openBus({ kube, ...quietly }) : undefined,
    });
    print(formatOf(flags) === 'json' ? asJson(diagnosis) : diagnosisText(diagnosis));
    return diagnosis.healthy && (diagnosis.complete || !flags.strict) ? 0 : 1;
  },
});
