import { CLUSTER_FLAGS } from '../flags/cluster.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  details: "Safe to repeat, and to run over upstream's CRDs: no VPA or checkpoint is changed.",
  flags: { ...CLUSTER_FLAGS, json: flag.bool(false, 'Print JSON') },
  async run({ flags }) {
    const [{ KubeClient }, { installCrds }] = await Promise.all([
      import('@snug/kube'),
      import('@snug/setup'),
    ]);
    const crds = await installCrds(KubeClient.connect(flags));
    const lines = crds.map(({ name, outcome }) => `${name} ${outcome}`);
    console.log(flags.json ? JSON.stringify({ crds }, null, 2) : lines.join('\n'));
    return 0;
  },
});
