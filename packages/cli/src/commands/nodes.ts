import { UsageError } from '@snug/runtime';
import { scalingSettingsOf } from '../flags/nodes-settings.ts';
import { NODES_FLAGS } from '../flags/nodes.ts';
import { ROLE_ENVIRONMENT } from '../flags/role.ts';
import { defineCommand } from '../syntax/index.ts';

export default defineCommand({
  flags: NODES_FLAGS,
  details: `${ROLE_ENVIRONMENT}
  POD_NAMESPACE             where the cluster autoscaler's ConfigMaps are (default NAMESPACE)
  KWOK_PROVIDER_CONFIGMAP   the kwok provider's settings (default kwok-provider-config)
  CAPI_GROUP, CAPI_VERSION, CAPI_SCALE_ZERO_DEFAULT_ARCH   as for the cluster autoscaler`,
  ignoresArguments: true,
  async run(invocation) {
    // A dry run must not take the Lease from the process that it is watched beside.
    const flags = { ...invocation.flags, ...(invocation.flags['dry-run'] && { 'leader-elect': false }) };
    const name = flags['cloud-provider'];
    if (!name) throw new UsageError('Name a provider: --cloud-provider=kwok, clusterapi or magnum');
    const { prepareProvider, startNodes } = await import('@snug/nodes');
    const openProvider = prepareProvider(
      {
        name,
        cloudConfig: flags['cloud-config'],
        isCloudConfigAuthoritative: flags['clusterapi-cloud-config-authoritative'],
        clusterName: flags['cluster-name'],
        nodeFlags: flags.nodes,
        discoveryFlags: flags['node-group-auto-discovery'],
        confirmTimeoutMs: flags['provider-confirm-time'],
      },
      process.env,
    );
    const lease = `${flags['leader-elect-resource-namespace']}/${flags['leader-elect-resource-name']}`;
    const { runRole } = await import('../wiring/run-role.ts');
    return runRole('nodes', NODES_FLAGS, { ...invocation, flags }, (context) =>
      startNodes(context, {
        settings: scalingSettingsOf(flags),
        openProvider,
        autoscalerNamespace: flags.namespace || process.env['POD_NAMESPACE'] || context.ownNamespace,
        scanIntervalMs: flags['scan-interval'],
        maxPendingReplacements: flags['max-pending-replacements'],
        ownLease: flags['leader-elect'] ? lease : undefined,
        dryRun: flags['dry-run'],
      }),
    );
  },
});
