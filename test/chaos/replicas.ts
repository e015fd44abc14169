import { eventually, type SnugProcess, type TestCluster } from '../support/index.ts';
import { startBalancer } from './balancer.ts';

export const ROLES = ['recommender', 'updater', 'admission'] as const;
export type ChaosRole = (typeof ROLES)[number];

/** Two of each role, as in production. */
export class Replicas {
  private readonly processes: Record<ChaosRole, SnugProcess[]> = {
    recommender: [],
    updater: [],
    admission: [],
  };
  private webhookPort = 0;

  constructor(
    private readonly cluster: TestCluster,
    private readonly leaseFlags: string[],
  ) {}

  async start(signal: AbortSignal): Promise<void> {
    this.webhookPort = await startBalancer(
      () => this.processes.admission.map(({ webhookPort }) => webhookPort),
      signal,
    );
    await this.replenish();
  }

  /** Starts what is missing, as a Deployment would, and says whether anything was. */
  async replenish(): Promise<boolean> {
    const starts = ROLES.flatMap((role) => {
      this.processes[role] = this.processes[role].filter(({ running }) => running);
      return Array.from({ length: 2 - this.processes[role].length }, () => this.add(role));
    });
    return (await Promise.all(starts)).length > 0;
  }

  /** The leader; for admission, the replica that has the API server's connections. */
  working(role: ChaosRole): Promise<SnugProcess> {
    return eventually(async () => {
      await this.replenish();
      for (const process of this.processes[role]) if (await process.metric('snug_active')) return process;
      return false;
    });
  }

  private async add(role: ChaosRole): Promise<void> {
    // A day a minute, so that checkpoints are written within the run.
    const flags = {
      recommender: ['--leader-elect', ...this.leaseFlags, '--time-scale=1440'],
      updater: ['--leader-elect', ...this.leaseFlags],
      admission: [`--webhook-port=${this.webhookPort}`],
    }[role];
    const process = await this.cluster.start(role, flags);
    // A Service sends nothing to a replica that is not ready.
    if (role === 'admission') await eventually(async () => (await process.get('/readyz')).ok);
    this.processes[role].push(process);
  }
}
