import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { pause } from '@snug/runtime';
import { cleanUpOnExit, isListening, isRunning, lastLines, run, waitUntil } from '../processes/index.ts';
import type { CleanUp } from '../processes/index.ts';
import type { ResolveOptions } from '../tools/index.ts';
import { binaryConfiguration, dockerConfiguration, kwokFile } from './configuration.ts';
import type { ClusterShape, Component } from './configuration.ts';
import { clusterTools } from './tools.ts';
import type { ResolvedClusterTools } from './tools.ts';

// kwokctl detaches what it starts, and leaves their ids in files.
const REMOVE_CLUSTER = `
for file in "$1"/clusters/*/pids/*.pid; do kill -s KILL "$(cat "$file")"; done
if [ -n "$2" ]; then "$2" delete cluster --name "$3" --kubeconfig "$1/kubeconfig"; fi
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

// The controller manager makes it.
const DEFAULT_ACCOUNT = '/api/v1/namespaces/default/serviceaccounts/default';
const METRICS_API = '/apis/metrics.k8s.io/v1beta1';
const CHECK_INTERVAL_MS = 2000;
const MOST_REVIVALS = 3;

export type ClusterOptions = ClusterShape & ResolveOptions;

/** A throw-away kwok cluster, apart from the user's own. It ends when this process does, however that happens. */
export class KwokCluster {
  /** Removed with the cluster. */
  readonly folder: string;
  readonly kubeconfig: string;
  readonly tools: ResolvedClusterTools;
  readonly inDocker: boolean;
  private readonly name: string;
  private readonly env: NodeJS.ProcessEnv;
  private readonly cleanUp: CleanUp;

  static async start(options: ClusterOptions = {}): Promise<KwokCluster> {
    const { tools, inDocker } = await clusterTools(options);
    const configuration = await (inDocker
      ? dockerConfiguration(options)
      : binaryConfiguration(tools, options));
    const cluster = new KwokCluster(await mkdtemp(join(tmpdir(), 'snug-lab-')), tools, inDocker);
    try {
      options.progress?.(`Starting a kwok cluster${inDocker ? ' in Docker' : ''}`);
      await cluster.create(configuration, options);
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  private constructor(folder: string, tools: ResolvedClusterTools, inDocker: boolean) {
    this.folder = folder;
    this.kubeconfig = join(folder, 'kubeconfig');
    this.tools = tools;
    this.inDocker = inDocker;
    // Containers are named after it, so it must be unique on the host.
    this.name = basename(folder).toLowerCase();
    // kwokctl lets KWOK_* variables override its configuration, and downloads kubectl if PATH has none.
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('KWOK_'));
    const PATH = `${dirname(tools.kubectl.path)}${delimiter}${process.env.PATH}`;
    this.env = {
      ...Object.fromEntries(inherited),
      PATH,
      KWOK_WORKDIR: folder,
      KUBECACHEDIR: join(folder, 'kubectl'),
    };
    this.cleanUp = cleanUpOnExit(
      REMOVE_CLUSTER,
      [folder, inDocker ? tools.kwokctl.path : '', this.name],
      this.env,
    );
  }

  /** The API server's URL. */
  get server(): string {
    return /server: (\S+)/.exec(readFileSync(this.kubeconfig, 'utf8'))?.[1] ?? '';
  }

  /** The folder of `ca.crt`, `admin.crt` and `admin.key`. */
  get pkiFolder(): string {
    return this.path('pki');
  }

  kubectl(args: string[], input?: string): Promise<string> {
    return run(this.tools.kubectl.path, args, { env: { ...this.env, KUBECONFIG: this.kubeconfig }, input });
  }

  pidOf(component: Component): number {
    return Number(readFileSync(this.path('pids', `${component}.pid`), 'utf8'));
  }

  /** Kills the API server, and resolves once it refuses connections. */
  async stopApiServer(): Promise<void> {
    const port = Number(new URL(this.server).port);
    this.kill('kube-apiserver');
    await waitUntil('the API server is gone', async () => !(await isListening(port)));
  }

  /** Starts it again on the same port, with the same data. */
  async startApiServer(): Promise<void> {
    await this.kwokctl(['start', 'cluster', '--wait=2m']);
  }

  /** After a long outage of the API server they back off for up to a minute. New ones work at once. */
  async restartControllers(): Promise<void> {
    for (const name of ['kwok-controller', 'kube-controller-manager', 'kube-scheduler'] as const)
      this.kill(name);
    // A new kwok leaves a node alone while the old one's Lease on it lasts.
    await this.kubectl(['delete', '--raw', '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases']);
    await this.kwokctl(['start', 'cluster']);
    await this.untilControllersWork();
  }

  /** Until the signal fires. A controller gives up when it loses its Lease, as after a laptop's sleep. */
  async keepRunning(signal: AbortSignal, onRevived: (names: Component[]) => void): Promise<void> {
    for (let inARow = 0; !signal.aborted; await pause(CHECK_INTERVAL_MS, signal)) {
      const revived = await this.reviveComponents(inARow, signal);
      inARow = revived.length > 0 ? inARow + 1 : 0;
      if (revived.length > 0) onRevived(revived);
    }
  }

  lastLogLines(): string {
    const logs = this.path('logs');
    const components = existsSync(logs) ? readdirSync(logs).map((name) => join(logs, name)) : [];
    return [join(this.folder, 'kwokctl.log'), ...components]
      .filter((path) => existsSync(path))
      .map((path) => `${basename(path)}:\n${lastLines(readFileSync(path, 'utf8'), 5)}`)
      .join('\n');
  }

  stop(): Promise<void> {
    return this.cleanUp.run();
  }

  private kill(component: Component): void {
    process.kill(this.pidOf(component), 'SIGKILL');
    rmSync(this.path('pids', `${component}.pid`));
  }

  private async create(configuration: object, options: ClusterOptions): Promise<void> {
    const { metricsServer, usageConfig = kwokFile('usage.yaml'), kwokConfigs = [], signal } = options;
    const file = join(this.folder, 'configuration.json');
    await writeFile(file, JSON.stringify(configuration));
    const configs = [file, ...(metricsServer ? [kwokFile('metrics.yaml'), usageConfig] : []), ...kwokConfigs];
    const flags = [
      `--kubeconfig=${this.kubeconfig}`,
      '--wait=2m',
      ...configs.map((path) => `--config=${path}`),
    ];
    await this.kwokctl(['create', 'cluster', ...flags], signal);
    await this.untilControllersWork(signal);
    if (metricsServer) await this.untilServed(METRICS_API, 'metrics-server answers', signal);
  }

  private untilControllersWork(signal?: AbortSignal): Promise<void> {
    return this.untilServed(DEFAULT_ACCOUNT, "the cluster's controllers work", signal);
  }

  /** On a busy machine a component may give up on the API server before it is ready, and must be started again. */
  private async untilServed(path: string, what: string, signal?: AbortSignal): Promise<void> {
    let revivals = 0;
    const areWorking = async (): Promise<boolean> => {
      const isServed = await this.kubectl(['get', '--raw', path]).then(Boolean, () => false);
      const ended = await this.reviveComponents(revivals, signal);
      if (ended.length === 0) return isServed;
      revivals++;
      return false;
    };
    await waitUntil(what, areWorking, { intervalMs: 250, signal });
  }

  /** Starts those that have ended again, and gives their names. */
  private async reviveComponents(earlierRevivals: number, signal?: AbortSignal): Promise<Component[]> {
    const ended = this.endedComponents();
    if (ended.length === 0) return ended;
    if (earlierRevivals >= MOST_REVIVALS)
      throw new Error(`${ended.join(', ')} will not run.\n${this.lastLogLines()}`);
    await this.kwokctl(['start', 'cluster', '--wait=2m'], signal);
    return ended;
  }

  private endedComponents(): Component[] {
    const files = this.inDocker ? [] : readdirSync(this.path('pids'));
    return files
      .map((file) => basename(file, '.pid') as Component)
      .filter((name) => !isRunning(this.pidOf(name)));
  }

  private async kwokctl(args: string[], signal?: AbortSignal): Promise<void> {
    const log = openSync(join(this.folder, 'kwokctl.log'), 'a');
    // It holds up the clean-up, which would otherwise miss a process that kwokctl is just starting.
    const kwokctl = spawn(this.tools.kwokctl.path, [...args, `--name=${this.name}`], {
      env: this.env,
      detached: true,
      stdio: ['ignore', this.cleanUp.hold, log],
      signal,
    });
    closeSync(log);
    const [code] = await once(kwokctl, 'exit');
    if (code !== 0) throw new Error(`kwokctl could not ${args[0]} the cluster.\n${this.lastLogLines()}`);
  }

  private path(...parts: string[]): string {
    return join(this.folder, 'clusters', this.name, ...parts);
  }
}
