// How time and memory grow with the fleet. docs/performance.md has the method.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { MINUTE_MS, parseDuration } from '@snug/core/units';
import { median } from 'simple-statistics';
import { observer, PodHistory } from '../test/loop/pod-history.ts';
import type { TestCluster } from '../test/support/index.ts';
import { StillFleet, WITHOUT_CONTROLLERS } from './growth/still-fleet.ts';
import { snug, startUntilRecommended, upstream, type Running } from './support/contenders.ts';
import type { Member } from './support/fleet.ts';
import { exactCpuMs } from './support/meters.ts';
import { printTable, progress } from './support/output.ts';
import { switchSingly } from './support/switches.ts';
import { measureWindow, total } from './support/window.ts';
import { withCluster } from './support/with-cluster.ts';

// Evicted pods are not replaced here, so this stays under --max-pending-replacements.
const CHANGES = 40;
const CHANGES_OVER_MS = MINUTE_MS / 3;

const { values } = parseArgs({
  options: {
    sizes: { type: 'string', default: '1000,5000,10000' },
    peer: { type: 'string' },
    'peer-size': { type: 'string', default: '5000' },
    quiet: { type: 'string', default: '1m' },
    window: { type: 'string', default: '2m' },
  },
});
const sizes = values.sizes.split(',').map(Number);
if (!sizes.every((size, index) => Number.isInteger(size) && size >= (sizes[index - 1] ?? 0) + CHANGES))
  throw new Error(`--sizes are numbers of VPAs, each at least ${CHANGES} above the one before`);
const peer = values.peer ? upstream(values.peer) : undefined;
if (peer && !sizes.includes(Number(values['peer-size'])))
  throw new Error('--peer-size must be one of --sizes');

/** The recommender is frozen meanwhile, as its writes would keep the updater busy in step with the fleet. */
async function measureChanges(cluster: TestCluster, { pids }: Running, members: Member[]): Promise<string[]> {
  const { recommender, updater } = pids;
  if (!recommender || !updater) throw new Error('The recommender or the updater is not running');
  const ended = new AbortController();
  const history = new PodHistory(observer(cluster, ended.signal));
  process.kill(recommender, 'SIGSTOP');
  await Promise.all([history.pods.synced(), sleep(CHANGES_OVER_MS / 2)]);
  const idleMs = await usualCpuMsOfSlot(updater);
  const [cpuMs, waitsMs] = await Promise.all([
    usualCpuMsOfSlot(updater),
    switchSingly(cluster, history, members, CHANGES_OVER_MS),
  ]);
  ended.abort();
  return [median(waitsMs).toFixed(0), cpuMs.toFixed(1), idleMs.toFixed(1)];
}

/** Over as many slots as there are changes. The median leaves out the periodic sweep, which no change causes. */
async function usualCpuMsOfSlot(pid: number): Promise<number> {
  const [startedMs, slotsMs] = [performance.now(), [] as number[]];
  while (slotsMs.length < CHANGES) {
    const before = exactCpuMs(pid);
    await sleep(startedMs + ((slotsMs.length + 1) * CHANGES_OVER_MS) / CHANGES - performance.now());
    slotsMs.push(exactCpuMs(pid) - before);
  }
  return median(slotsMs);
}

const rows: (string | number)[][] = [];
await withCluster(WITHOUT_CONTROLLERS, async (cluster) => {
  const fleet = new StillFleet(cluster);
  await fleet.serveUsage();
  for (const size of sizes) {
    await fleet.growTo(size);
    for (const contender of peer && size === Number(values['peer-size']) ? [peer, snug] : [snug]) {
      await fleet.renewVpas();
      const { running, allRecommendedMs } = await startUntilRecommended(contender, cluster, size);
      try {
        const window = await measureWindow(
          cluster,
          running,
          parseDuration(values.quiet),
          parseDuration(values.window),
        );
        const changes =
          contender === snug
            ? await measureChanges(cluster, running, fleet.members.slice(-CHANGES))
            : ['', '', ''];
        const figures = [allRecommendedMs / 1000, window.writesPerMinute, total(window.residentMiB)];
        rows.push([
          contender === snug ? 'Snug' : 'Upstream',
          size,
          ...figures.map((figure) => figure.toFixed(0)),
          total(window.cpuSecondsPerMinute).toFixed(1),
          ...changes,
        ]);
        progress(JSON.stringify({ row: rows.at(-1), window }));
      } finally {
        await running.stop();
      }
    }
  }
});
printTable(
  [
    '',
    'VPAs',
    'All recommended, s',
    'Writes a minute',
    'MiB',
    'CPU, s a minute',
    'One change: ms',
    "Updater's CPU ms",
    'With no change',
  ],
  rows,
);
process.exit();
