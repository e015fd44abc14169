import assert from 'node:assert/strict';
import { Redis } from 'ioredis';
import { deployment, eventually, vpa } from '../../support/index.ts';
import { dryRunPod, untilSeen } from './probes.ts';

/** A Deployment without pods, whose VPA the webhook has seen. */
export async function prepareWorkload(
  cluster,
  { target = { cpu: '300m' }, pod = {}, policy = {}, before = [] } = {},
) {
  const ns = await cluster.namespace();
  const owner = await ns.create(...before, vpa('web', policy), deployment('web', { replicas: 0, ...pod }));
  await ns.recommend('web', { target });
  await untilSeen(cluster, ns, 'web');
  const admit = (metadata?) => dryRunPod(ns, owner, owner.spec.template.spec, metadata);
  const scale = (replicas) => ns.patch('Deployment', 'web', { spec: { replicas } });
  return { ns, owner, admit, scale };
}

export const resourcesOf = (pod) => pod.spec.containers[0].resources;

export async function rollOut(ns, replicas) {
  await ns.patch('Deployment', 'web', {
    spec: { template: { metadata: { labels: { release: 'next' } } } },
  });
  return eventually(async () => {
    const pods = await ns.readyPods('web', replicas);
    assert.ok(pods.every(({ metadata }) => metadata.labels.release === 'next'));
    return pods;
  });
}

/** The keys of the waiting receipts; no updater takes them here. */
export async function receipts(cluster) {
  const redis = new Redis(cluster.redis.url);
  try {
    const jobs = (await redis.keys('*:receipts:*')).filter((key) => /:receipts:\d+$/.test(key));
    return await Promise.all(jobs.map(async (key) => JSON.parse(await redis.hget(key, 'data')).key));
  } finally {
    redis.disconnect();
  }
}
