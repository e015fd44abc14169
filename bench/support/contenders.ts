import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import type { Vpa } from '@snug/core/api';
import { API, Cache, slimVpa } from '@snug/kube';
import { observer } from '../../test/loop/pod-history.ts';
import { startRoles } from '../../test/loop/scenario.ts';
import { Child, eventually, freePort, type SnugProcess, type TestCluster } from '../../test/support/index.ts';
import { AN_HOUR } from './fleet.ts';
import { elapsedMs, progress } from './output.ts';

export interface Running {
  /** Everything whose CPU and memory count. */
  pids: Record<string, number>;
  webhookPort: number;
  /** Statuses and checkpoints that wait for the budget of writes. Upstream has none. */
  writesWaiting?(): Promise<number>;
  stop(): Promise<unknown>;
}

export type Contender = (cluster: TestCluster) => Promise<Running>;

export const snug: Contender = async (cluster) => {
  const roles = await startRoles(cluster);
  return {
    pids: {
      ...Object.fromEntries(roles.map(({ command, pid }) => [command, pid ?? 0])),
      redis: cluster.redis.pid ?? 0,
    },
    webhookPort: Math.max(...roles.map(({ webhookPort }) => webhookPort)),
    writesWaiting: () => (roles[0] as SnugProcess).metric('snug_recommender_writes_waiting'),
    stop: () => Promise.all(roles.map((role) => role.kill())),
  };
};

/** Upstream's three binaries from a folder, with default flags but for addresses and certificates. */
export function upstream(folder: string): Contender {
  for (const name of ['recommender', 'updater', 'admission-controller'])
    accessSync(join(folder, name), constants.X_OK);
  return async ({ kubeconfig, kwok }) => {
    const webhookPort = await freePort();
    const ownFlags = {
      recommender: [],
      updater: [],
      'admission-controller': [
        `--port=${webhookPort}`,
        '--register-by-url',
        '--webhook-address=https://127.0.0.1',
        `--webhook-port=${webhookPort}`,
        // kwokctl's own key pair is valid for loopback.
        `--client-ca-file=${join(kwok.pkiFolder, 'ca.crt')}`,
        `--tls-cert-file=${join(kwok.pkiFolder, 'admin.crt')}`,
        `--tls-private-key=${join(kwok.pkiFolder, 'admin.key')}`,
      ],
    };
    const children: [string, Child][] = [];
    for (const [name, flags] of Object.entries(ownFlags)) {
      const args = [`--kubeconfig=${kubeconfig}`, `--address=127.0.0.1:${await freePort()}`, ...flags];
      // Reading its logs would take CPU from it. `exec` keeps the process id.
      children.push([
        name,
        new Child('sh', ['-c', 'exec "$@" >/dev/null 2>&1', 'sh', join(folder, name), ...args]),
      ]);
    }
    return {
      pids: Object.fromEntries(children.map(([name, { pid }]) => [name, pid ?? 0])),
      webhookPort,
      stop: () => Promise.all(children.map(([, child]) => child.kill())),
    };
  };
}

/** Starts a contender, and times it until so many VPAs have a recommendation. */
export async function startUntilRecommended(
  contender: Contender,
  cluster: TestCluster,
  vpaCount: number,
): Promise<{ running: Running; allRecommendedMs: number }> {
  const ended = new AbortController();
  const recommended = new Cache(observer(cluster, ended.signal), {
    resource: API.vpas,
    slim: (raw: Vpa) =>
      raw.status?.recommendation?.containerRecommendations?.length ? slimVpa(raw) : undefined,
  });
  await recommended.synced();
  progress('Starting');
  const starting = contender(cluster);
  const allRecommendedMs = await elapsedMs(
    Promise.all([starting, eventually(() => recommended.size === vpaCount, AN_HOUR)]),
  );
  ended.abort();
  return { running: await starting, allRecommendedMs };
}
