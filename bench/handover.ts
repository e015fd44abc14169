// How long a killed shard's VPAs wait until the others hold their Leases and histories: `npm run bench:handover`.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { SECOND_MS } from '@snug/core/units';
import { sum } from 'simple-statistics';
import { eventually, type SnugProcess } from '../test/support/index.ts';
import { StillFleet, WITHOUT_CONTROLLERS } from './growth/still-fleet.ts';
import { printTable, progress } from './support/output.ts';
import { withCluster } from './support/with-cluster.ts';

const REPLICAS = 3;
const SHARDS = 16;
const RENEWAL_PERIOD_MS = 2 * SECOND_MS;
const OFTEN = { timeoutMs: 120_000, intervalMs: 25 };

const { values } = parseArgs({
  options: { size: { type: 'string', default: '500' }, rounds: { type: 'string', default: '8' } },
});
const [size, rounds] = [Number(values.size), Number(values.rounds)];

const metricOf = (replicas: SnugProcess[], name: string): Promise<number[]> =>
  Promise.all(replicas.map((replica) => replica.metric(name)));

async function isAllLoadedBy(replicas: SnugProcess[]): Promise<boolean> {
  const shares = await metricOf(replicas, 'snug_recommender_shards');
  if (sum(shares) < SHARDS) return false;
  return sum(await metricOf(replicas, 'vpa_recommender_aggregate_container_states_count')) === size;
}

await withCluster(WITHOUT_CONTROLLERS, async (cluster) => {
  const fleet = new StillFleet(cluster);
  await fleet.serveUsage();
  await fleet.growTo(size);
  await fleet.renewVpas();
  const shardLeases = async () =>
    (await cluster.api.list('Lease')).filter(({ metadata }) => metadata.name.includes('-shard-'));

  const replicas: SnugProcess[] = [];
  const rows: string[][] = [];
  for (let round = 0; round < rounds; round++) {
    while (replicas.length < REPLICAS) replicas.push(await cluster.start('recommender', ['--sharding']));
    await eventually(async () => {
      const isEven = (await metricOf(replicas, 'snug_recommender_shards')).every((share) => share >= 5);
      return isEven && (await isAllLoadedBy(replicas));
    }, OFTEN);
    // The Lease counts from its last renewal, and a kill may come at any time between two.
    await sleep(5 * SECOND_MS + RENEWAL_PERIOD_MS * Math.random());
    const killedAtMs = Date.now();
    await replicas.shift()?.kill();
    const atDeath = await shardLeases();
    await eventually(() => isAllLoadedBy(replicas), OFTEN);
    const loadedAtMs = Date.now();
    const taken = (await shardLeases()).flatMap(({ spec }, index) =>
      spec.holderIdentity === atDeath[index].spec.holderIdentity ? [] : atDeath[index].spec,
    );
    const renewedAtMs = Math.max(...taken.map(({ renewTime }) => Date.parse(renewTime)));
    rows.push([killedAtMs, renewedAtMs].map((fromMs) => ((loadedAtMs - fromMs) / SECOND_MS).toFixed(2)));
    progress(`Round ${round + 1}: ${rows.at(-1)?.[0]} s`);
  }
  printTable(['From the kill until all are loaded, s', 'From its last renewal, s'], rows);
});
process.exit();
