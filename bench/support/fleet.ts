import { join } from 'node:path';
import { isReady, isTerminating, type Pod } from '@snug/core/api';
import { forEachAtOnce } from '@snug/runtime';
import type { PodHistory } from '../../test/loop/pod-history.ts';
import {
  deployment,
  eventually,
  node,
  vpa,
  type TestCluster,
  type TestClusterOptions,
} from '../../test/support/index.ts';
import { progress } from './output.ts';

export const PODS_PER_WORKLOAD = 2;
export const AN_HOUR = { timeoutMs: 3_600_000, intervalMs: 100 };
const NAMESPACES = 10;
export const PODS_PER_NODE = 100;
export const NODE_SIZE = { cpu: '128', memory: '512Gi', pods: 110 };
const CALLS_AT_ONCE = 16;

export interface Member {
  namespace: string;
  name: string;
}

export function fleetOf(size: number): Member[] {
  return Array.from({ length: size }, (_, index) => ({
    namespace: `fleet-${index % NAMESPACES}`,
    name: `app-${index}`,
  }));
}

export function fleetCluster(size: number, replicas = PODS_PER_WORKLOAD): TestClusterOptions {
  const length = Math.ceil((size * replicas) / PODS_PER_NODE) + 1;
  return {
    nodes: Array.from({ length }, (_, index) => node(`node-${index}`, NODE_SIZE)),
    metricsServer: true,
    usageConfig: join(import.meta.dirname, 'usage.yaml'),
    flags: { 'metrics-server': { 'metric-resolution': '30s', 'kubelet-request-timeout': '25s' } },
  };
}

export async function forEach<T>(
  items: T[],
  work: (item: T, index: number) => Promise<unknown>,
): Promise<void> {
  await forEachAtOnce(items, CALLS_AT_ONCE, work);
}

export function usualUsageOf(index: number): { millicores: number; mebibytes: number } {
  return { millicores: 50 + ((index * 37) % 600), mebibytes: 100 + ((index * 53) % 900) };
}

/** The pods request CPU alone, so each is due as soon as its VPA leaves mode Off. */
function manifestsOf({ namespace, name }: Member, index: number, replicas: number): object[] {
  const { millicores, mebibytes } = usualUsageOf(index);
  const annotations = { 'bench/cpu': `${millicores}m`, 'bench/memory': `${mebibytes}Mi` };
  return [deployment(name, { replicas, annotations }), vpa(name, { mode: 'Off' })].map((manifest) => ({
    ...manifest,
    metadata: { ...manifest.metadata, namespace },
  }));
}

export async function createFleet(
  cluster: TestCluster,
  fleet: Member[],
  replicas = PODS_PER_WORKLOAD,
): Promise<void> {
  progress(`Creating ${fleet.length} Deployments and VPAs`);
  const namespaces = await Promise.all(
    [...new Set(fleet.map(({ namespace }) => namespace))].map((name) => cluster.namespace(name)),
  );
  await forEach(fleet, (member, index) => cluster.api.create(...manifestsOf(member, index, replicas)));
  progress('Waiting until metrics-server has figures for every pod');
  for (const namespace of namespaces) {
    const pods = fleet.filter((member) => member.namespace === namespace.name).length * replicas;
    await eventually(async () => (await namespace.list('PodMetrics')).length === pods, {
      ...AN_HOUR,
      intervalMs: 5000,
    });
  }
}

export async function setMode(
  cluster: TestCluster,
  { namespace, name }: Member,
  updateMode: string,
): Promise<void> {
  const path = await cluster.api.path('VPA', name, namespace);
  await cluster.api.connection.send(
    'PATCH',
    path,
    { spec: { updatePolicy: { updateMode } } },
    { 'content-type': 'application/merge-patch+json' },
  );
}

/** Only an autoscaler gives a pod of the fleet a memory request. */
export async function untilSized({ pods }: PodHistory, count: number): Promise<void> {
  const isSized = (pod: Pod): boolean =>
    isReady(pod) && !isTerminating(pod) && pod.spec.containers[0]?.resources?.requests?.memory !== undefined;
  await eventually(() => [...pods.values()].filter(isSized).length >= count, { ...AN_HOUR, intervalMs: 500 });
}
