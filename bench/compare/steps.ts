import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '@snug/core/units';
import { mean } from 'simple-statistics';
import { observer, PodHistory } from '../../test/loop/pod-history.ts';
import type { TestCluster } from '../../test/support/index.ts';
import { startUntilRecommended, type Contender } from '../support/contenders.ts';
import {
  createFleet,
  fleetCluster,
  fleetOf,
  forEach,
  PODS_PER_WORKLOAD,
  setMode,
  untilSized,
  type Member,
} from '../support/fleet.ts';
import { stolenShareFromNow } from '../support/meters.ts';
import { elapsedMs, progress } from '../support/output.ts';
import { Reviewer, type Latency } from '../support/reviews.ts';
import { switchSingly } from '../support/switches.ts';
import { measureWindow, type Window } from '../support/window.ts';
import { withCluster } from '../support/with-cluster.ts';

const REVIEWS_IN_SERIES = 3000;
const SERIES_IN_A_PERIOD = 12;
const SINGLE_SWITCHES = 6;
const UPSTREAM_PERIOD_MS = MINUTE_MS;

export interface Plan {
  size: number;
  /** From the last first recommendation to the window. */
  quietMs: number;
  windowMs: number;
  /** From that window's end to a second one, for settled targets. Zero leaves it out. */
  settleMs: number;
  replaceAll: boolean;
}

interface Replacing {
  allReplacedMs: number;
  evictions: number;
  /** Evictions that left a workload without a Ready pod, or that the watch could not judge. */
  outages: number;
}

export interface Result extends Partial<Replacing> {
  allRecommendedMs: number;
  window: Window;
  settled?: Window;
  reviewInSeries: Latency;
  reviewAt1000: Latency;
  reviewInSeriesWarm: Latency;
  firstEvictionMs: number;
  /** Once all pods are replaced, with every VPA in mode Recreate. */
  afterwards?: Window;
  evictionsAfterwards?: number;
  stolenDuringReviews: number;
  stolenDuringEvictions: number;
}

/** Takes one contender through every step, on a fresh cluster. */
export function measure(contender: Contender, plan: Plan): Promise<Result> {
  const fleet = fleetOf(plan.size);
  return withCluster(fleetCluster(plan.size), async (cluster, signal) => {
    await createFleet(cluster, fleet);
    const history = new PodHistory(observer(cluster, signal));
    await history.pods.synced();
    const { running, allRecommendedMs } = await startUntilRecommended(contender, cluster, plan.size);
    try {
      const window = await measureWindow(cluster, running, plan.quietMs, plan.windowMs);
      const settled =
        plan.settleMs > 0 ? await measureWindow(cluster, running, plan.settleMs, plan.windowMs) : undefined;
      progress('Sending reviews');
      const reviewer = await Reviewer.of(cluster, fleet[0] as Member, running.webhookPort);
      const stolenSinceReviews = stolenShareFromNow();
      const reviewInSeries = await reviewer.inSeries(REVIEWS_IN_SERIES);
      const reviewAt1000 = await reviewer.atRate(1000, 10_000);
      const reviewInSeriesWarm = await reviewer.inSeriesOver(
        UPSTREAM_PERIOD_MS,
        SERIES_IN_A_PERIOD,
        REVIEWS_IN_SERIES,
      );
      const stolenDuringReviews = stolenSinceReviews();
      reviewer.close();
      const stolenSinceEvictions = stolenShareFromNow();
      const switched = fleet.slice(1, 1 + SINGLE_SWITCHES);
      const firstEvictionMs = mean(await switchSingly(cluster, history, switched, UPSTREAM_PERIOD_MS));
      const replacing = plan.replaceAll ? await replaceAll(cluster, history, fleet) : undefined;
      const stolenDuringEvictions = stolenSinceEvictions();
      const afterwards = replacing && (await measureWindow(cluster, running, MINUTE_MS, plan.windowMs));
      return {
        allRecommendedMs,
        window,
        settled,
        reviewInSeries,
        reviewAt1000,
        reviewInSeriesWarm,
        firstEvictionMs,
        ...replacing,
        afterwards,
        evictionsAfterwards: replacing && history.departures.length - replacing.evictions,
        stolenDuringReviews,
        stolenDuringEvictions,
      };
    } finally {
      await running.stop();
    }
  });
}

async function replaceAll(cluster: TestCluster, history: PodHistory, fleet: Member[]): Promise<Replacing> {
  // The step before ends with one of upstream's passes. A user would come half a period later, on average.
  await sleep(UPSTREAM_PERIOD_MS / 2);
  const allReplacedMs = await elapsedMs(switchAll(cluster, history, fleet));
  const outages = history.departures.filter(({ readyLeft }) => !readyLeft).length;
  return { allReplacedMs, evictions: history.departures.length, outages };
}

async function switchAll(cluster: TestCluster, history: PodHistory, fleet: Member[]): Promise<void> {
  progress('Switching every VPA to Recreate');
  await forEach(fleet, (member) => setMode(cluster, member, 'Recreate'));
  await untilSized(history, fleet.length * PODS_PER_WORKLOAD);
}
