// Looks for leaks, under rollouts and VPAs that come and go: `npm run bench:soak -- --duration 30m`.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { MIB, MINUTE_MS, parseDuration } from '@snug/core/units';
import { Redis } from 'ioredis';
import { linearRegression, median } from 'simple-statistics';
import { startRoles } from '../test/loop/scenario.ts';
import { deployment, vpa, type Namespace, type SnugProcess } from '../test/support/index.ts';
import { anonymousMiB, residentMiB } from './support/meters.ts';
import { printTable, progress } from './support/output.ts';
import { withCluster } from './support/with-cluster.ts';

const WORKLOADS = 100;
const STEP_MS = 1000;
const SAMPLE_EVERY_STEPS = 15;
/** From the middle third to the last. Redis's few keys come and go with its jobs. */
const MOST_GROWTH = 0.1;
const UNJUDGED = 'Redis: keys';

const { values } = parseArgs({ options: { duration: { type: 'string', default: '30m' } } });
const durationMs = parseDuration(values.duration);

/** Adds a workload under a new name, rolls out another and removes the oldest. */
async function churn(namespace: Namespace, step: number): Promise<void> {
  const usage = { cpu: `${50 + (step % 200)}m`, memory: '300Mi' };
  await namespace.create(deployment(`app-${step}`, { usage }), vpa(`app-${step}`));
  if (step < WORKLOADS) return;
  const restart = { spec: { template: { metadata: { annotations: { restartedAt: String(step) } } } } };
  await namespace.patch('Deployment', `app-${step - WORKLOADS / 2}`, restart);
  for (const kind of ['VPA', 'Deployment']) await namespace.delete(kind, `app-${step - WORKLOADS}`);
}

async function sample(roles: SnugProcess[], redis: Redis): Promise<Record<string, number>> {
  const figures: Record<string, number> = {};
  for (const role of roles) {
    const lines = (await (await role.get('/metrics')).text()).split('\n');
    figures[`${role.command}: resident MiB`] = residentMiB(role.pid ?? 0);
    figures[`${role.command}: anonymous MiB`] = anonymousMiB(role.pid ?? 0);
    figures[`${role.command}: heap MiB`] = (await role.metric('nodejs_heap_size_used_bytes')) / MIB;
    figures[`${role.command}: series`] = lines.filter((line) => /^(vpa|snug)_/.test(line)).length;
  }
  figures['Redis: used MiB'] = Number(/used_memory:(\d+)/.exec(await redis.info('memory'))?.[1]) / MIB;
  figures['Redis: keys'] = await redis.dbsize();
  return figures;
}

await withCluster({}, async (cluster) => {
  const roles = await startRoles(cluster);
  const [namespace, redis] = [await cluster.namespace(), new Redis(cluster.redis.url)];
  const samples: { atMs: number; figures: Record<string, number> }[] = [];
  const startedMs = Date.now();
  let step = 0;
  for (; Date.now() - startedMs < durationMs; step++) {
    await Promise.all([churn(namespace, step), sleep(STEP_MS)]);
    if (step % SAMPLE_EVERY_STEPS > 0) continue;
    samples.push({ atMs: Date.now() - startedMs, figures: await sample(roles, redis) });
    if (samples.length % 8 === 0) progress(JSON.stringify(samples.at(-1)));
  }

  redis.disconnect();

  // The first third is left out: the fleet, the heaps and the bounded caches are still filling.
  const third = (index: number): typeof samples =>
    samples.filter(({ atMs }) => Math.min(2, Math.floor((3 * atMs) / durationMs)) === index);
  const rows = Object.keys(samples[0]?.figures ?? {}).map((name) => {
    const medians = [1, 2].map((index) =>
      median(third(index).map(({ figures }) => figures[name] ?? 0)).toFixed(1),
    );
    const points = [...third(1), ...third(2)].map(({ atMs, figures }) => [
      atMs / MINUTE_MS,
      figures[name] ?? 0,
    ]);
    return [name, ...medians, linearRegression(points).m.toFixed(2)];
  });
  printTable(['Figure', 'Middle third', 'Last third', 'Slope a minute'], rows);
  const grown = rows.filter(
    ([name, middle, last]) => name !== UNJUDGED && Number(last) > Number(middle) * (1 + MOST_GROWTH),
  );
  for (const [name] of grown) progress(`Not flat: ${name}`);
  process.exitCode = grown.length > 0 ? 1 : 0;
  console.log(`${step} workloads came, and ${Math.max(0, step - WORKLOADS)} were rolled out and went.`);
});
process.exit();
