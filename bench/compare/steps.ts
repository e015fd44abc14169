import { setTimeout as sleep } from 'node:timers/promises';
import { isReady, isTerminating, type Pod, type Vpa } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { API, Cache, slimVpa } from '@snug/kube';
import { mean, sum } from 'simple-statistics';
import { observer, PodHistory } from '../../test/loop/pod-history.ts';
import { eventually, type TestCluster } from '../../test/support/index.ts';
import type { Contender, Running } from '../support/contenders.ts';
import {
  AN_HOUR,
  createFleet,
  fleetCluster,
  fleetOf,
  forEach,
  PODS_PER_WORKLOAD,
  setMode,
  type Member,
} from '../support/fleet.ts';
import { cpuSeconds, eachProcess, residentMiB, vpaWrites } from '../support/meters.ts';
import { elapsedMs, progress } from '../support/output.ts';
import { Reviewer, type Latency } from '../support/reviews.ts';
import { withCluster } from '../support/with-cluster.ts';

const REVIEWS_IN_SERIES = 3000;
const SINGLE_SWITCHES = 6;
const SAMPLES_OF_MEMORY = 12;

export interface Plan {
  size: number;
  /** From the last first recommendation to the window. */
  quietMs: number;
  windowMs: number;
  /** From that window's end to a second one, for settled targets. Zero leaves it out. */
  settleMs: number;
  replaceAll: boolean;
}

export interface Window {
  writesPerMinute: number;
  cpuSecondsPerMinute: Record<string, number>;
  residentMiB: Record<string, number>;
}

export interface Result {
  allRecommendedMs: number;
  window: Window;
  settled?: Window;
  reviewInSeries: Latency;
  reviewAt1000: Latency;
  firstEvictionMs: number;
  allReplacedMs?: number;
}

/** Takes one contender through every step, on a fresh cluster. */
export function measure(contender: Contender, plan: Plan): Promise<Result> {
  const fleet = fleetOf(plan.size);
  return withCluster(fleetCluster(plan.size), async (cluster, signal) => {
    await createFleet(cluster, fleet);
    const watching = observer(cluster, signal);
    const hasTarget = (raw: Vpa): boolean =>
      Boolean(raw.status?.recommendation?.containerRecommendations?.length);
    const recommended = new Cache(watching, {
      resource: API.vpas,
      slim: (raw: Vpa) => (hasTarget(raw) ? slimVpa(raw) : undefined),
    });
    const history = new PodHistory(watching);
    await Promise.all([recommended.synced(), history.pods.synced()]);

    progress('Starting');
    const starting = contender(cluster);
    const allRecommendedMs = await elapsedMs(
      Promise.all([starting, eventually(() => recommended.size === plan.size, AN_HOUR)]),
    );
    const running = await starting;
    try {
      const window = await measureWindow(cluster, running, plan.quietMs, plan.windowMs);
      const settled =
        plan.settleMs > 0 ? await measureWindow(cluster, running, plan.settleMs, plan.windowMs) : undefined;
      progress('Sending reviews');
      const reviewer = await Reviewer.of(cluster, fleet[0] as Member, running.webhookPort);
      const reviewInSeries = await reviewer.inSeries(REVIEWS_IN_SERIES);
      const reviewAt1000 = await reviewer.atRate(1000, 10_000);
      const firstEvictionMs = await switchSingly(cluster, history, fleet.slice(1, 1 + SINGLE_SWITCHES));
      const allReplacedMs = plan.replaceAll ? await elapsedMs(switchAll(cluster, history, fleet)) : undefined;
      return {
        allRecommendedMs,
        window,
        settled,
        reviewInSeries,
        reviewAt1000,
        firstEvictionMs,
        allReplacedMs,
      };
    } finally {
      await running.stop();
    }
  });
}

async function measureWindow(
  cluster: TestCluster,
  { pids }: Running,
  afterMs: number,
  windowMs: number,
): Promise<Window> {
  progress(`Measuring for ${windowMs / 1000} s, from ${afterMs / 1000} s on`);
  await sleep(afterMs);
  const [writesBefore, cpuBefore] = [await vpaWrites(cluster), eachProcess(pids, cpuSeconds)];
  const memory: Record<string, number>[] = [];
  while (memory.length < SAMPLES_OF_MEMORY) {
    await sleep(windowMs / SAMPLES_OF_MEMORY);
    memory.push(eachProcess(pids, residentMiB));
  }
  const minutes = windowMs / MINUTE_MS;
  return {
    cpuSecondsPerMinute: eachProcess(
      pids,
      (pid, name) => (cpuSeconds(pid) - (cpuBefore[name] ?? 0)) / minutes,
    ),
    residentMiB: eachProcess(
      pids,
      (_, name) => sum(memory.map((sample) => sample[name] ?? 0)) / memory.length,
    ),
    writesPerMinute: ((await vpaWrites(cluster)) - writesBefore) / minutes,
  };
}

/** The switches are spread evenly over a minute, which is upstream's period. */
async function switchSingly(cluster: TestCluster, history: PodHistory, members: Member[]): Promise<number> {
  progress('Switching single VPAs to Recreate');
  const waitsMs = members.map(async (member, index) => {
    await sleep((index * MINUTE_MS) / members.length);
    const switchedAtMs = Date.now();
    await setMode(cluster, member, 'Recreate');
    const first = await eventually(
      () => history.departuresOf(`${member.namespace}/${member.name}`)[0] ?? false,
      AN_HOUR,
    );
    return first.atMs - switchedAtMs;
  });
  return mean(await Promise.all(waitsMs));
}

async function switchAll(cluster: TestCluster, { pods }: PodHistory, fleet: Member[]): Promise<void> {
  progress('Switching every VPA to Recreate');
  await forEach(fleet, (member) => setMode(cluster, member, 'Recreate'));
  const isReplaced = (pod: Pod): boolean =>
    isReady(pod) && !isTerminating(pod) && pod.spec.containers[0]?.resources?.requests?.memory !== undefined;
  await eventually(() => [...pods.values()].filter(isReplaced).length >= fleet.length * PODS_PER_WORKLOAD, {
    ...AN_HOUR,
    intervalMs: 500,
  });
}
