// The webhook alone, also while its caches list again: `npm run bench:admission -- --size 1000`.
import { loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { eventually, Namespace } from '../test/support/index.ts';
import { startExpiringProxy } from './support/expiring-proxy.ts';
import {
  AN_HOUR,
  fleetCluster,
  fleetOf,
  forEach,
  manifestsOf,
  PODS_PER_WORKLOAD,
  type Member,
} from './support/fleet.ts';
import { cpuSeconds, residentMiB, stolenShareFromNow } from './support/meters.ts';
import { percent, printTable, progress } from './support/output.ts';
import { Reviewer, type Latency } from './support/reviews.ts';
import { withCluster } from './support/with-cluster.ts';

const IN_SERIES = 3000;
const PER_SECOND = 1000;
// Long enough for every cache to list again.
const SECONDS = 15;

const { values } = parseArgs({
  options: { size: { type: 'string', default: '1000' }, rounds: { type: 'string', default: '5' } },
});
const fleet = fleetOf(Number(values.size));

await withCluster({ nodes: fleetCluster(fleet.length).nodes }, async (cluster, signal) => {
  progress(`Creating ${fleet.length} Deployments and VPAs`);
  await Promise.all(
    [...new Set(fleet.map(({ namespace }) => namespace))].map((name) => cluster.namespace(name)),
  );
  await forEach(fleet, (member, index) => cluster.api.create(...manifestsOf(member, index)));
  const isSettled = ({ status }: { status: { readyReplicas?: number } }): boolean =>
    status.readyReplicas === PODS_PER_WORKLOAD;
  await eventually(async () => (await cluster.api.list('Deployment')).every(isSettled), {
    ...AN_HOUR,
    intervalMs: 3000,
  });
  const first = fleet[0] as Member;
  await new Namespace(cluster.api.connection, first.namespace).recommend(first.name, {
    target: { cpu: '587m', memory: '476450463' },
  });

  const proxy = await startExpiringProxy(cluster, signal);
  const admission = await cluster.start('admission', [`--kubeconfig=${proxy.kubeconfig}`]);
  const reviewer = await Reviewer.of(cluster, first, admission.webhookPort);
  const pid = admission.pid ?? 0;
  progress(
    `Resident before any load: ${residentMiB(pid).toFixed(0)} MiB. Load average: ${loadavg()[0]?.toFixed(1)}`,
  );

  const rows: (string | number)[][] = [];
  const measure = async (name: string, reviews: number, run: () => Promise<Latency>): Promise<void> => {
    const [cpuBefore, stolenShare] = [cpuSeconds(pid), stolenShareFromNow()];
    const { p50Ms, p99Ms } = await run();
    const cpuMs = ((cpuSeconds(pid) - cpuBefore) * 1000) / reviews;
    const times = [p50Ms, p99Ms, cpuMs].map((ms) => ms.toFixed(2));
    rows.push([name, ...times, residentMiB(pid).toFixed(0), percent(stolenShare())]);
  };
  const atRate = (): Promise<Latency> => reviewer.atRate(PER_SECOND, SECONDS * 1000);
  await measure('One connection, from a cold start', IN_SERIES, () => reviewer.inSeries(IN_SERIES));
  for (let round = 0; round < Number(values.rounds); round++) {
    await measure('1,000 a second', PER_SECOND * SECONDS, atRate);
    await measure('1,000 a second, every cache listing again', PER_SECOND * SECONDS, () => {
      setTimeout(() => void proxy.expireWatches(), 1000);
      return atRate();
    });
    const { pages, tookMs } = await proxy.relisting();
    progress(`Listed ${pages} pages in ${(tookMs / 1000).toFixed(1)} s`);
  }
  reviewer.close();
  printTable(['Reviews', 'p50 ms', 'p99 ms', 'CPU ms each', 'Resident MiB', 'Taken by the host'], rows);
});
