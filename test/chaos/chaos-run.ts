import assert from 'node:assert/strict';
import { observer, type Departure } from '../loop/pod-history.ts';
import { deployment, eventually, vpa, type Namespace, type TestCluster } from '../support/index.ts';
import { FAULTS } from './faults.ts';
import { cpuOf, isSurplus, judge, TEMPLATE_SIZE } from './judge.ts';
import { Replicas } from './replicas.ts';
import { Witness } from './witness.ts';

const REPLICAS = 4;
// The default tolerance lets two of four go; the budget, one.
const LEAST_READY = { 'early-free': 2, 'early-budgeted': 3, 'late-free': 2, 'late-budgeted': 3 };
type App = keyof typeof LEAST_READY;
const APPS = Object.keys(LEAST_READY) as App[];
// The early ones are being replaced when a fault strikes. The late ones drift just as it ends.
const [EARLY, LATE] = [APPS.slice(0, 2), APPS.slice(2)];
const PATIENTLY = { timeoutMs: 150_000, intervalMs: 20 };

export interface Round {
  fault: string;
  /** From the fault's end to the first eviction for a change made then. */
  resumedAfterMs: number;
  evictions: number;
  /** Pods that the webhook missed during the fault. */
  missedPods: number;
  violations: string[];
}

function sizePolicy(millicores: number): object[] {
  const size = { cpu: `${millicores}m` };
  return [{ containerName: '*', controlledResources: ['cpu'], minAllowed: size, maxAllowed: size }];
}

/** Two of each role under steady drift. Each round moves every workload to a new size, through one fault. */
export class ChaosRun {
  witness!: Witness;
  private namespace!: Namespace;
  private readonly replicas: Replicas;
  private millicores = 200;

  constructor(
    private readonly cluster: TestCluster,
    leaseFlags: string[] = [],
  ) {
    this.replicas = new Replicas(cluster, leaseFlags);
  }

  async start(signal: AbortSignal): Promise<void> {
    const namespace = (this.namespace = await this.cluster.namespace());
    for (const app of APPS) {
      await namespace.create(deployment(app, { replicas: REPLICAS, usage: { cpu: '50m' } }));
      await namespace.readyPods(app, REPLICAS);
      await namespace.create(vpa(app, { containerPolicies: sizePolicy(this.millicores) }));
      if (!app.endsWith('budgeted')) continue;
      const spec = { minAvailable: LEAST_READY[app], selector: { matchLabels: { app } } };
      await namespace.create({
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name: app },
        spec,
      });
    }
    this.witness = new Witness(observer(this.cluster, signal), namespace.name);
    await this.replicas.start(signal);
    await this.converge();
    await eventually(() => assert.equal(this.witness.checkpoints.size, APPS.length), PATIENTLY);
  }

  /** `evictionsFirst`, from 0 to 7, is how far the early workloads have got when the fault strikes. */
  async round(name: string, evictionsFirst: number): Promise<Round> {
    const fault = FAULTS[name] ?? assert.fail(`There is no fault "${name}"`);
    const { departures } = this.witness.history;
    const first = departures.length;
    this.millicores = this.millicores >= 800 ? 200 : this.millicores + 150;

    await this.drift(EARLY);
    await eventually(() => departures.length >= first + evictionsFirst, PATIENTLY);
    this.witness.isApiServerDown = name.includes('API server');
    const end = await fault.inflict(this.cluster, this.replicas);
    await end();
    const endedAtMs = Date.now();
    await this.drift(LATE);
    this.witness.isApiServerDown = false;
    await this.converge();
    if (name.includes('recommender')) await this.untilHistoryIsSaved();

    const change = { replicas: REPLICAS, newSize: `${this.millicores}m`, mayMissPods: fault.mayMissPods };
    const gone = departures.slice(first);
    const goneOf = (app: App): Departure[] => gone.filter(({ workload }) => workload.endsWith(`/${app}`));
    const resumed = gone.find(({ workload }) => LATE.some((app) => workload.endsWith(`/${app}`)));
    return {
      fault: name,
      resumedAfterMs: (resumed?.atMs ?? Number.NaN) - endedAtMs,
      evictions: gone.filter((departure) => !isSurplus(departure, change)).length,
      missedPods: gone.filter(({ pod }) => cpuOf(pod) === TEMPLATE_SIZE).length,
      violations: [
        ...this.witness.violations.splice(0),
        ...APPS.flatMap((app) => judge(app, goneOf(app), LEAST_READY[app], change)),
      ],
    };
  }

  /** The drift needs no recommender, so only a new checkpoint shows that one works, and with what history. */
  private async untilHistoryIsSaved(): Promise<void> {
    const versions = (): string =>
      [...this.witness.checkpoints.values()].map(({ metadata }) => metadata.resourceVersion).join();
    const before = versions();
    await eventually(() => versions() !== before, PATIENTLY);
  }

  private async drift(apps: App[]): Promise<void> {
    const patch = { spec: { resourcePolicy: { containerPolicies: sizePolicy(this.millicores) } } };
    await Promise.all(apps.map((app) => eventually(() => this.namespace.patch('VPA', app, patch))));
  }

  private async converge(): Promise<void> {
    const expected = Object.fromEntries(
      APPS.map((app) => [app, Array(REPLICAS).fill(`${this.millicores}m`)]),
    );
    const sizesOf = (app: App): unknown[] =>
      this.witness.history.ready(`${this.namespace.name}/${app}`).map(cpuOf);
    await eventually(
      async () => {
        // A leader exits when it cannot renew its Lease.
        await this.replicas.replenish();
        assert.deepEqual(Object.fromEntries(APPS.map((app) => [app, sizesOf(app)])), expected);
      },
      { ...PATIENTLY, intervalMs: 100 },
    );
  }
}
