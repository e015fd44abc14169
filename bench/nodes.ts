// Node scaling and the fit model: `npm run bench:nodes`. `-- --cluster` times a scale-up on a real cluster.
import { parseArgs } from 'node:util';
import { findPlace, largestRooms, replacementOf } from '@snug/core/fit';
import { decideScaling, type Decision } from '@snug/core/node-groups';
import { max, median } from 'simple-statistics';
import { kwokMaps, replicasApart } from '../test/e2e/nodes/fixtures.ts';
import { eventually, node } from '../test/support/index.ts';
import { crowdedCluster, type Crowd } from './nodes/crowded-cluster.ts';
import { elapsedMs, printTable, seconds } from './support/output.ts';
import { withCluster } from './support/with-cluster.ts';

const RUNS = 5;
const CHECKS = 2000;
const { values } = parseArgs({ options: { cluster: { type: 'boolean', default: false } } });

/** Process time, garbage collection included, so that other load on the machine matters less. */
function cpuMs(work: () => unknown): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

function decisionRow(title: string, crowd: Crowd): (string | number)[] {
  const { situation } = crowdedCluster(crowd);
  const decisions: Decision[] = [];
  const timesMs = Array.from({ length: RUNS }, () => cpuMs(() => decisions.push(decideScaling(situation))));
  const [decision] = decisions;
  if (decision?.kind !== 'plan') throw new Error('Scaling was paused');
  return [
    title,
    seconds(median(timesMs)),
    seconds(max(timesMs)),
    decision.growths.reduce((sum, { group, toSize }) => sum + toSize - group.targetSize, 0),
    decision.unplaced.reduce((sum, { pods }) => sum + pods.length, 0),
    decision.verdicts.filter(({ reason }) => reason === 'NodeUnneeded').length,
  ];
}

function checkRow(podCount: number): (string | number)[] {
  const crowd = { nodes: podCount / 20, podsPerNode: 20, pending: 0, replicas: 10 };
  const { situation, running } = crowdedCluster(crowd);
  const { snapshot } = situation;
  const replacements = (cpu: string, isSpread: boolean): typeof running =>
    running
      .filter(({ spec }) => Boolean(spec.topologySpreadConstraints) === isSpread)
      .slice(0, 100)
      .map((pod) => replacementOf(pod, { app: { requests: { cpu } } }));
  const microseconds = (pods: typeof running, check: typeof findPlace | typeof largestRooms): string => {
    const pass = (): void => {
      for (let round = 0; round < CHECKS / pods.length; round++) for (const pod of pods) check(snapshot, pod);
    };
    return `${((1000 * median(Array.from({ length: RUNS }, () => cpuMs(pass)))) / CHECKS).toFixed(0)} µs`;
  };
  return [
    `${podCount} on ${crowd.nodes}`,
    microseconds(replacements('500m', false), findPlace),
    microseconds(replacements('500m', true), findPlace),
    microseconds(replacements('64', false), findPlace),
    microseconds(replacements('500m', false), largestRooms),
  ];
}

async function scaleUpMs(): Promise<number> {
  return withCluster({ nodes: [node('node-000000')] }, async (cluster) => {
    const exported = await cluster.kwok.kubectl(['get', 'node', 'node-000000', '--output=yaml']);
    const { maps, env } = kwokMaps('kwok-provider-config', exported, { key: 'type' });
    const ns = await cluster.namespace();
    await ns.create(...maps, replicasApart());
    await eventually(async () => (await ns.events('FailedScheduling')).length > 0);
    return elapsedMs(
      cluster.start('nodes', ['--cloud-provider=kwok'], { env }).then(() => ns.readyPods('web')),
    );
  });
}

function printTables(): void {
  const full = { nodes: 1000, podsPerNode: 20, pending: 5000 };
  printTable(
    ['1,000 nodes', 'Decision, median', 'slowest', 'Nodes added', 'Pods left', 'Nodes unneeded'],
    [
      decisionRow('5,000 pending pods of 500 workloads', { ...full, replicas: 10 }),
      decisionRow('5,000 pending pods of 5 workloads', { ...full, replicas: 1000 }),
      decisionRow('5,000 pending pods, no two alike', { ...full, replicas: 1 }),
      decisionRow('None pending, all nodes under a third full', {
        ...full,
        podsPerNode: 6,
        pending: 0,
        replicas: 10,
      }),
    ],
  );
  console.log();
  printTable(
    ['Pods on nodes', 'A fit', 'with topology spread', 'No fit anywhere', 'Largest room'],
    [2000, 20_000].map(checkRow),
  );
}

if (values.cluster)
  console.log(`From the start of snug nodes to a Ready pod on a new node: ${seconds(await scaleUpMs())}`);
else printTables();
