// Updates every pod of one large workload: `npm run bench:large`. docs/performance.md has the method.
import { parseArgs } from 'node:util';
import { observer, PodHistory } from '../test/loop/pod-history.ts';
import { snug, startUntilRecommended, upstream, type Contender } from './support/contenders.ts';
import { createFleet, fleetCluster, fleetOf, forEach, setMode, untilSized } from './support/fleet.ts';
import { cpuSeconds, residentMiB } from './support/meters.ts';
import { elapsedMs, printTable, progress, seconds } from './support/output.ts';
import { withCluster } from './support/with-cluster.ts';

const MODES = ['Recreate', 'InPlaceOrRecreate'];

const { values } = parseArgs({
  options: {
    pods: { type: 'string', default: '2000' },
    mode: { type: 'string', default: 'Recreate' },
    peer: { type: 'string' },
  },
});
const { mode } = values;
const pods = Number(values.pods);
if (!Number.isInteger(pods) || pods < 2) throw new Error('--pods is the number of replicas: 2 or more');
if (!MODES.includes(mode)) throw new Error(`--mode is ${MODES.join(' or ')}`);
const peer = values.peer ? upstream(values.peer) : undefined;

interface Result {
  allSizedMs: number;
  updaterCpuSeconds: number;
  updaterMiB: number;
  evictions: number;
  fewestReady: number;
}

function measure(contender: Contender): Promise<Result> {
  const fleet = fleetOf(1);
  return withCluster(fleetCluster(1, pods), async (cluster, signal) => {
    if (mode !== 'Recreate') await cluster.start('kubelet');
    await createFleet(cluster, fleet, pods);
    const history = new PodHistory(observer(cluster, signal));
    await history.pods.synced();
    const { running } = await startUntilRecommended(contender, cluster, 1);
    try {
      const updater = running.pids.updater ?? 0;
      const cpuBefore = cpuSeconds(updater);
      progress(`Switching the VPA to ${mode}`);
      await forEach(fleet, (member) => setMode(cluster, member, mode));
      const allSizedMs = await elapsedMs(untilSized(history, pods));
      return {
        allSizedMs,
        updaterCpuSeconds: cpuSeconds(updater) - cpuBefore,
        updaterMiB: residentMiB(updater),
        evictions: history.departures.length,
        fewestReady: Math.min(pods, ...history.departures.map(({ readyLeft = pods }) => readyLeft)),
      };
    } finally {
      await running.stop();
    }
  });
}

const ours = await measure(snug);
const theirs = peer && (await measure(peer));
const results = theirs ? [ours, theirs] : [ours];
const row = (label: string, cell: (result: Result) => string | number): (string | number)[] => [
  label,
  ...results.map(cell),
];
printTable(
  [`${pods} pods, ${mode}`, ...['Snug', 'Upstream'].slice(0, results.length)],
  [
    row('Until all are sized and Ready', ({ allSizedMs }) => seconds(allSizedMs)),
    row("The updater's CPU", ({ updaterCpuSeconds }) => `${updaterCpuSeconds.toFixed(1)} s`),
    row('Its memory at the end', ({ updaterMiB }) => `${updaterMiB.toFixed(0)} MiB`),
    row('Evictions', ({ evictions }) => evictions),
    row('Fewest Ready pods', ({ fewestReady }) => fewestReady),
  ],
);
console.log(JSON.stringify({ pods, mode, snug: ours, upstream: theirs }));
const hasEvictedTwice = ours.evictions > pods;
const hasOverdrawn = ours.fewestReady < pods / 2;
if (hasEvictedTwice) progress('Snug evicted more pods than there are');
if (hasOverdrawn) progress('Snug took more than half of the pods down');
process.exit(hasEvictedTwice || hasOverdrawn ? 1 : 0);
