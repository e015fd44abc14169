import assert from 'node:assert/strict';
import { amountOf } from '@snug/core/units';
import { deployment, eventually, usageAnnotations, vpa } from '../support/index.ts';
import type { Namespace, Quantities, SnugProcess, TestCluster } from '../support/index.ts';

// The steps of the README's scenario, for its test and its benchmark.

export const FLOOR = { cpu: '25m', memory: '250Mi' };
export const RAISED_USAGE = { cpu: '800m', memory: '380Mi' };
export const RAISED_SIZE = { cpu: '920m', memory: '476450463' };

const PATIENTLY = { timeoutMs: 200_000, intervalMs: 100 };

export async function createNginx(cluster: TestCluster): Promise<Namespace> {
  const namespace = await cluster.namespace();
  await namespace.create(deployment('nginx'));
  await namespace.readyPods('nginx');
  await namespace.create(vpa('nginx', { mode: 'Auto' }));
  return namespace;
}

export function startRoles(cluster: TestCluster, flags: string[] = []): Promise<SnugProcess[]> {
  return Promise.all(
    (['recommender', 'updater', 'admission'] as const).map((role) => cluster.start(role, flags)),
  );
}

/** As people do it: the patch replaces the whole annotation map, Snug's entries included. */
export async function replaceAnnotations(namespace: Namespace, usage: Quantities, count = 2): Promise<void> {
  const patch = [{ op: 'replace', path: '/metadata/annotations', value: usageAnnotations(usage) }];
  const pods = (await namespace.readyPods('nginx')).slice(0, count);
  await Promise.all(pods.map(({ metadata }) => namespace.patch('Pod', metadata.name, patch)));
}

export function targetBecomes(namespace: Namespace, expected: Quantities): Promise<void> {
  return eventually(async () => {
    const { target } = (await namespace.get('VPA', 'nginx')).status.recommendation
      .containerRecommendations[0];
    assert.deepEqual(target, { ...target, ...expected });
  }, PATIENTLY);
}

export function bothRequest(namespace: Namespace, expected: Quantities): Promise<void> {
  return eventually(
    async () => assert.deepEqual(await namespace.requests('nginx'), [expected, expected]),
    PATIENTLY,
  );
}

export function bothRequestLessThan(namespace: Namespace, { cpu, memory }: Quantities): Promise<void> {
  const isBelow = (resource: string, request?: string, limit?: string): boolean =>
    (amountOf(resource, request) ?? Infinity) < (amountOf(resource, limit) ?? 0);
  return eventually(
    async () => {
      const requests = await namespace.requests('nginx');
      const shrunk = requests.filter(
        (request) => isBelow('cpu', request.cpu, cpu) && isBelow('memory', request.memory, memory),
      );
      assert.equal(shrunk.length, 2, JSON.stringify(requests));
    },
    { ...PATIENTLY, timeoutMs: 900_000 },
  );
}
