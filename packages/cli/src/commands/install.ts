import { print } from '@snug/runtime/terminal';
import { CLUSTER_FLAGS } from '../flags/cluster.ts';
import { asJson, formatOf, outputFlags } from '../flags/output.ts';
import { defineCommand } from '../syntax/index.ts';

export default defineCommand({
  details: "Safe to repeat, and to run over upstream's CRDs: no VPA or checkpoint is changed.",
  flags: { ...CLUSTER_FLAGS, ...outputFlags('text') },
  async run({ flags }) {
    const [{ KubeClient }, { installCrds }, { warnOfFakeNodes }] = await Promise.all([
      import('@snug/kube'),
      import('@snug/setup'),
      import('@snug/setup/doctor'),
    ]);
    const kube = KubeClient.connect(flags);
    const crds = await installCrds(kube);
    const text = crds.map(({ name, outcome }) => `${name} ${outcome}\n`).join('');
    print(formatOf(flags) === 'json' ? asJson({ crds }) : text);
    const warning = await warnOfFakeNodes(kube);
    if (warning) console.error(`Warning: ${warning}`);
    return 0;
  },
});
