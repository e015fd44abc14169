import { join } from 'node:path';
import { startRoles } from '../../test/loop/scenario.ts';
import { Child, freePort, type TestCluster } from '../../test/support/index.ts';

export interface Running {
  /** Everything whose CPU and memory count. */
  pids: Record<string, number>;
  webhookPort: number;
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
    stop: () => Promise.all(roles.map((role) => role.kill())),
  };
};

/** Upstream's three binaries from a folder, with default flags but for addresses and certificates. */
export function upstream(folder: string): Contender {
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
      children.push([name, new Child(join(folder, name), args)]);
    }
    return {
      pids: Object.fromEntries(children.map(([name, { pid }]) => [name, pid ?? 0])),
      webhookPort,
      stop: () => Promise.all(children.map(([, child]) => child.kill())),
    };
  };
}
