import { UPDATE_MODES } from '@snug/core/api';
import { print } from '@snug/runtime/terminal';
import { CLUSTER_FLAGS, NAMESPACE_FLAGS } from '../flags/cluster.ts';
import { asJson, formatOf, outputFlags } from '../flags/output.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  arguments: '<vpa>',
  details: `Examples:
  snug explain nginx
  snug explain deployment/web -n shop --mode InPlaceOrRecreate

Environment:
  NAMESPACE   where Snug keeps its own objects (default kube-system)`,
  flags: {
    ...CLUSTER_FLAGS,
    namespace: NAMESPACE_FLAGS.namespace,
    mode: flag.choice(
      ['', ...UPDATE_MODES],
      '',
      'Show what would happen in this update mode, and change nothing',
    ),
    ...outputFlags('text'),
  },
  async run({ flags, positionals }) {
    const [
      { KubeClient },
      { commandContext, parseName, requireNamespace },
      { explanationText, readExplanation },
    ] = await Promise.all([
      import('@snug/kube'),
      import('@snug/inspect/cluster'),
      import('@snug/inspect/explain'),
    ]);
    const wanted = parseName(positionals);
    const kube = KubeClient.connect(flags);
    const namespace = flags.namespace || kube.defaultNamespace;
    await requireNamespace(kube, namespace);
    const request = { namespace, wanted, mode: flags.mode || undefined };
    const explanation = await readExplanation(commandContext(kube, namespace), request);
    print(formatOf(flags) === 'json' ? asJson(explanation) : explanationText(explanation));
    return 0;
  },
});
