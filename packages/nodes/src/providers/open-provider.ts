import { readFileSync } from 'node:fs';
import { KubeClient } from '@snug/kube';
import { UsageError } from '@snug/runtime';
import { ClusterApiProvider } from './cluster-api/provider.ts';
import { readSelection as readClusterApiSelection } from './cluster-api/selection.ts';
import { KwokProvider } from './kwok/provider.ts';
import { readCloudConfig } from './magnum/cloud-config.ts';
import { OpenStack } from './magnum/openstack.ts';
import { MagnumProvider } from './magnum/provider.ts';
import { readSelection as readMagnumSelection } from './magnum/selection.ts';
import type { Provider } from './provider.ts';

export interface ProviderChoice {
  name: 'kwok' | 'clusterapi' | 'magnum';
  cloudConfig: string;
  isCloudConfigAuthoritative: boolean;
  clusterName: string;
  nodeFlags: string[];
  discoveryFlags: string[];
  confirmTimeoutMs: number;
}

/** Given the workload cluster, and the namespace of the cluster autoscaler's ConfigMaps. */
export type OpenProvider = (kube: KubeClient, namespace: string) => Provider;

/** Checks the provider's flags and files at once, so that a mistake shows before any wait for a Lease. */
export function prepareProvider(choice: ProviderChoice, env: NodeJS.ProcessEnv): OpenProvider {
  if (choice.name !== 'magnum' && choice.nodeFlags.length > 0) {
    throw new UsageError(`--nodes is for Magnum. With ${choice.name}, annotations give each group's sizes`);
  }
  switch (choice.name) {
    case 'kwok': {
      const settingsName = env['KWOK_PROVIDER_CONFIGMAP'] || 'kwok-provider-config';
      return (kube, namespace) => new KwokProvider(kube, { namespace, settingsName });
    }
    case 'clusterapi':
      return prepareClusterApi(choice, env);
    case 'magnum':
      return prepareMagnum(choice);
  }
}

function prepareClusterApi(choice: ProviderChoice, env: NodeJS.ProcessEnv): OpenProvider {
  const options = {
    apiGroup: env['CAPI_GROUP'] || 'cluster.x-k8s.io',
    version: env['CAPI_VERSION'],
    selections: choice.discoveryFlags.map(readClusterApiSelection),
    defaultArchitecture: env['CAPI_SCALE_ZERO_DEFAULT_ARCH'] || 'amd64',
  };
  const { cloudConfig: kubeconfig, isCloudConfigAuthoritative } = choice;
  const management =
    kubeconfig || isCloudConfigAuthoritative ? KubeClient.connect({ kubeconfig }) : undefined;
  return (kube) => new ClusterApiProvider(management ?? kube, options);
}

function prepareMagnum({
  cloudConfig,
  clusterName,
  nodeFlags,
  discoveryFlags,
  confirmTimeoutMs,
}: ProviderChoice): OpenProvider {
  if (!clusterName || !cloudConfig) throw new UsageError('Magnum needs --cluster-name and --cloud-config');
  const selection = readMagnumSelection(nodeFlags, discoveryFlags);
  const openStack = new OpenStack(readCloudConfig(readFileSync(cloudConfig), cloudConfig));
  return () => new MagnumProvider(openStack, { clusterName, selection, confirmTimeoutMs });
}
