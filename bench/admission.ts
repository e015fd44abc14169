// The webhook alone, also while its caches list again: `npm run bench:admission -- --size 1000`.
import { loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { Namespace } from '../test/support/index.ts';
import { StillFleet, WITHOUT_CONTROLLERS } from './growth/still-fleet.ts';
import { startExpiringProxy } from './support/expiring-proxy.ts';
import type { Member } from './support/fleet.ts';
import { cpuSeconds, residentMiB, stolenShareFromNow } from './support/meters.ts';
import { percent, printTable, progress } from './support/output.ts';
import { latencyOf, Reviewer, type Latency } from './support/reviews.ts';
import { withCluster } from './support/with-cluster.ts';

const IN_SERIES = 3000;
const PER_SECOND = 1000;
const EXPIRY_AFTER_MS = 1000;

const { values } = parseArgs({
  options: {
    size: { type: 'string', default: '1000' },
    rounds: { type: 'string', default: '5' },
    seconds: { type: 'string', default: '25' },
  },
});
const seconds = Number(values.seconds);

await withCluster(WITHOUT_CONTROLLERS, async (cluster, signal) => {
  const fleet = new StillFleet(cluster);
  await fleet.growTo(Number(values.size));
  await fleet.renewVpas();
  const first = fleet.members[0] as Member;
  await new Namespace(cluster.api.connection, first.namespace).recommend(first.name, {
    target: { cpu: '587m', memory: '476450463' },
  });

  const proxy = await startExpiringProxy(cluster, signal);
  const admission = await cluster.start('admission', [`--kubeconfig=${proxy.kubeconfig}`]);
  // No updater runs, so the mode that also sends receipts evicts nothing.
  const reviewer = await Reviewer.of(cluster, first, admission.webhookPort, 'Recreate');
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
    progress(`${name}: p99 ${p99Ms.toFixed(2)} ms`);
  };
  const atRate = (): Promise<Latency> => reviewer.atRate(PER_SECOND, seconds * 1000);
  /** Only the reviews that were sent during the lists count, so that a longer round does not dilute them. */
  const whileListing = async (isFromCopy: boolean): Promise<Latency> => {
    const expiredAtMs = Date.now() + EXPIRY_AFTER_MS;
    setTimeout(() => void proxy.expireWatches(), EXPIRY_AFTER_MS);
    const samples = await reviewer.samplesAtRate(PER_SECOND, seconds * 1000);
    const { pages, copiedPages, tookMs } = await proxy.relisting();
    progress(`Listed ${pages} pages in ${(tookMs / 1000).toFixed(1)} s`);
    if (pages === 0) throw new Error('No cache listed again');
    if (copiedPages !== (isFromCopy ? pages : 0))
      throw new Error(`${copiedPages} of the pages came from the copy`);
    if (tookMs + 2 * EXPIRY_AFTER_MS > seconds * 1000)
      throw new Error('The lists outlasted the round: raise --seconds');
    return latencyOf(
      samples.filter(({ sentAtMs }) => sentAtMs >= expiredAtMs && sentAtMs <= expiredAtMs + tookMs),
    );
  };
  await measure('One connection, from a cold start', IN_SERIES, () => reviewer.inSeries(IN_SERIES));
  for (let round = 0; round < Number(values.rounds); round++) {
    await measure('1,000 a second', PER_SECOND * seconds, atRate);
    await measure('1,000 a second, every cache listing again', PER_SECOND * seconds, () =>
      whileListing(false),
    );
    await proxy.withRecordedLists(() =>
      measure('The same, with the lists served from a copy', PER_SECOND * seconds, () => whileListing(true)),
    );
  }
  reviewer.close();
  printTable(['Reviews', 'p50 ms', 'p99 ms', 'CPU ms each', 'Resident MiB', 'Taken by the host'], rows);
});
