import { counted, print } from '@snug/runtime/terminal';
import type { Uninstallation } from '@snug/setup';
import { CLUSTER_FLAGS } from '../flags/cluster.ts';
import { asJson, formatOf, outputFlags } from '../flags/output.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  details: `Stop Snug's processes first: a running admission puts its webhook back.
This deletes the webhook's registration and certificate and Snug's Leases and ConfigMaps,
and takes Snug's own conditions off the VPAs.
VPAs, recommendations, checkpoints and CRDs stay.
It works on the current context, which may not be the one that \`snug up\` chose.`,
  flags: {
    ...CLUSTER_FLAGS,
    namespace: flag.string('', 'Where Snug kept its own objects; by default NAMESPACE, or kube-system', {
      short: 'n',
    }),
    'dry-run': flag.bool(false, 'Say what would go, and change nothing'),
    ...outputFlags('text'),
  },
  async run({ flags }) {
    const [{ KubeClient, ownNamespace }, { uninstall }] = await Promise.all([
      import('@snug/kube'),
      import('@snug/setup'),
    ]);
    const isDryRun = flags['dry-run'];
    const options = { ownNamespace: flags.namespace || ownNamespace(), isDryRun };
    const kube = KubeClient.connect(flags);
    const result = await uninstall(kube, options);
    print(
      formatOf(flags) === 'json'
        ? asJson(result)
        : asText(result, kube.contextName, isDryRun ? ' (dry run)' : ''),
    );
    return 0;
  },
});

function asText(
  { deleted, keptRegistration, tidiedVpas, otherNamespaces, stillDeployed }: Uninstallation,
  context: string,
  suffix: string,
): string {
  const lines = deleted.map((name) => `${name} deleted${suffix}`);
  if (tidiedVpas.length > 0)
    lines.push(`Snug's conditions taken off ${counted(tidiedVpas.length, 'VPA')}${suffix}`);
  for (const name of otherNamespaces)
    lines.push(`Snug has also run in namespace ${name}. To clear that, run this with --namespace ${name}.`);
  if (stillDeployed.length > 0)
    lines.push(`Snug is still deployed: ${stillDeployed.join(', ')}. Delete those, and run this again.`);
  if (lines.length === 0) lines.push('Nothing of Snug was left to remove.');
  if (keptRegistration)
    lines.push('The registration vpa-webhook-config stays, because Snug did not write it.');
  return [...lines, `VPAs, checkpoints and CRDs are kept in context ${context}.`, ''].join('\n');
}
