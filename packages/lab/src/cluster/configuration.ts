import { join } from 'node:path';
import { packageRoot } from '@snug/runtime';
import { freePort, LOOPBACK } from '../processes/index.ts';
import { KUBERNETES_VERSION } from '../tools/index.ts';
import type { ResolvedTool, ToolName } from '../tools/index.ts';

export type Component =
  | 'etcd'
  | 'kube-apiserver'
  | 'kube-controller-manager'
  | 'kube-scheduler'
  | 'kwok-controller'
  | 'metrics-server';

/** Flags by component, without their dashes. */
export type ComponentFlags = Partial<Record<Component, Record<string, string>>>;

export interface ClusterShape {
  /** Serves metrics.k8s.io from the usage annotations. */
  metricsServer?: boolean;
  /** A file with another ClusterResourceUsage for it to serve. */
  usageConfig?: string;
  /** Further files for kwokctl's `--config`, such as stages. */
  kwokConfigs?: string[];
  flags?: ComponentFlags;
}

export type ClusterTools = Partial<Record<ToolName, ResolvedTool>>;

// One of each, and nothing to keep. Without an election, the controllers also outlive an API server restart.
const CONTROLLER_FLAGS = { 'leader-elect': 'false', 'secure-port': '0' };
const BINARY_FLAGS: ComponentFlags = {
  etcd: { 'unsafe-no-fsync': 'true' },
  // Without these two it exits on a host that has no default route.
  'kube-apiserver': { 'advertise-address': LOOPBACK, 'endpoint-reconciler-type': 'none' },
  'kube-controller-manager': CONTROLLER_FLAGS,
  'kube-scheduler': CONTROLLER_FLAGS,
  'kwok-controller': { 'node-ip': LOOPBACK },
  // The shortest that it accepts.
  'metrics-server': { 'metric-resolution': '10s', 'kubelet-request-timeout': '8s' },
};

export function kwokFile(name: string): string {
  return join(packageRoot(), 'deploy', 'kwok', name);
}

/** kwokctl's configuration for a control plane of local programs that listens on loopback only. */
export async function binaryConfiguration(tools: ClusterTools, shape: ClusterShape): Promise<object> {
  const options = {
    runtime: 'binary',
    bindAddress: LOOPBACK,
    kubeVersion: `v${tools['kube-apiserver']?.version}`,
    etcdVersion: tools.etcd?.version,
    etcdBinary: tools.etcd?.path,
    kubeApiserverBinary: tools['kube-apiserver']?.path,
    kubeControllerManagerBinary: tools['kube-controller-manager']?.path,
    kubeSchedulerBinary: tools['kube-scheduler']?.path,
    kwokControllerBinary: tools.kwok?.path,
    metricsServerBinary: tools['metrics-server']?.path,
    // kwokctl's own choice collides when clusters start at once.
    etcdPort: await freePort(),
    etcdPeerPort: await freePort(),
    kwokControllerPort: await freePort(),
    metricsServerPort: await freePort(),
  };
  return configuration(options, shape, BINARY_FLAGS);
}

/** The same in containers, for a system that the Kubernetes servers are not released for. */
export function dockerConfiguration(shape: ClusterShape): Promise<object> {
  return configuration({ runtime: 'docker', kubeVersion: `v${KUBERNETES_VERSION}` }, shape, {});
}

async function configuration(
  options: object,
  shape: ClusterShape,
  ownFlags: ComponentFlags,
): Promise<object> {
  const components = Object.keys({ ...ownFlags, ...shape.flags }) as Component[];
  return {
    apiVersion: 'config.kwok.x-k8s.io/v1alpha1',
    kind: 'KwokctlConfiguration',
    options: {
      ...options,
      kubeApiserverPort: await freePort(),
      disableQPSLimits: true,
      enable: shape.metricsServer ? ['metrics-server'] : [],
      metricsServerManifests: [kwokFile('metrics-api')],
    },
    componentsPatches: components.map((name) => ({
      name,
      extraArgs: Object.entries({ ...ownFlags[name], ...shape.flags?.[name] }).map(([key, value]) => ({
        key,
        value,
      })),
    })),
  };
}
