import { freePort, LOOPBACK } from '../processes/index.ts';

export type RoleName = 'recommender' | 'updater' | 'admission' | 'nodes';

export interface Service {
  /** The command of `snug` that it runs. */
  name: string;
  args: string[];
  url: string;
  /** Answers 200 once it does its job, and otherwise says why not. */
  readyPath: string;
}

export interface ServiceChoices {
  nodes: boolean;
  dashboard: boolean;
  /** Further flags for each role. They come last, and so win. */
  roleFlags: Record<RoleName, string[]>;
}

const USUAL_PORTS = {
  dashboard: 8940,
  recommender: 8942,
  updater: 8943,
  admission: 8944,
  nodes: 8945,
  kubelet: 8946,
};

// Its timers are not scaled, and nobody who is watching waits ten minutes for a node to go.
const QUICK_NODE_FLAGS = [
  '--scan-interval=2s',
  '--scale-down-unneeded-time=20s',
  '--scale-down-delay-after-add=20s',
];

/** The processes to run, each on its usual port if that is free. */
export async function planServices(
  { nodes, dashboard, roleFlags }: ServiceChoices,
  {
    clusterFlags,
    timeScale,
    isApiServerLocal,
  }: { clusterFlags: string[]; timeScale: number; isApiServerLocal: boolean },
): Promise<Service[]> {
  const role = (name: RoleName, ...own: string[]): Promise<Service> =>
    service(name, [...clusterFlags, `--time-scale=${timeScale}`, ...own, ...roleFlags[name]]);
  return Promise.all([
    role('admission', '--port=0', ...(isApiServerLocal ? [`--listen-host=${LOOPBACK}`] : [])),
    role('recommender', '--leader-elect'),
    role('updater', '--leader-elect'),
    service('kubelet', clusterFlags),
    ...(nodes
      ? [
          role(
            'nodes',
            '--leader-elect',
            '--cloud-provider=kwok',
            ...(timeScale === 1 ? [] : QUICK_NODE_FLAGS),
          ),
        ]
      : []),
    ...(dashboard ? [service('dashboard', clusterFlags)] : []),
  ]);
}

async function service(name: keyof typeof USUAL_PORTS, flags: string[]): Promise<Service> {
  const port = await freePort(USUAL_PORTS[name]);
  const url = `http://${LOOPBACK}:${port}`;
  // The port comes last: readiness is asked for there.
  const args = [...flags, name === 'dashboard' ? `--port=${port}` : `--address=${LOOPBACK}:${port}`];
  // `snug nodes` is not ready until it has node groups, which the user may add later.
  return { name, url, args, readyPath: ['dashboard', 'nodes'].includes(name) ? '/health-check' : '/readyz' };
}
