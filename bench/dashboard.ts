// How quick the dashboard and the report are on a large cluster: npx tsx bench/dashboard.ts [workloads]
import { execFileSync } from 'node:child_process';
import { median } from 'simple-statistics';
import { launchBrowser } from '../test/e2e/inspect/browser.ts';
import { eventually, pod, TestCluster, vpa, workload, type Namespace } from '../test/support/index.ts';

const WORKLOADS = Number(process.argv[2] ?? 5000);
const NAMESPACES = 10;
const REPEATS = 9;

/** The pod is made by hand and never scheduled, so that filling the cluster takes four writes a workload. */
async function addWorkload(ns: Namespace, index: number): Promise<void> {
  const name = `app-${index}`;
  const options = {
    replicas: 1,
    requests: { cpu: `${100 + index}m`, memory: '1Gi' },
    podSpec: { schedulerName: 'none' },
  };
  const { metadata } = await ns.create(workload('StatefulSet', name, options));
  const member = pod(name, options);
  member.metadata.ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'StatefulSet', name, uid: metadata.uid, controller: true },
  ];
  await ns.create(member, vpa(name, { mode: 'Off', target: { kind: 'StatefulSet' } }));
  const containerRecommendations = [{ containerName: 'app', target: { cpu: '500m', memory: '512Mi' } }];
  await ns.patch('VPA', `${name}/status`, { status: { recommendation: { containerRecommendations } } });
}

async function medianMs(work: (round: number) => Promise<unknown>, repeats = REPEATS): Promise<number> {
  const durations = [];
  for (let round = 0; round < repeats; round++) {
    const startMs = performance.now();
    await work(round);
    durations.push(performance.now() - startMs);
  }
  return Math.round(median(durations));
}

const browser = await launchBrowser();
if (!browser) process.exit(1);
const cluster = new TestCluster();
const succeed = async (...args: string[]): Promise<void> => {
  const { code, stderr } = await cluster.snug(args);
  if (code !== 0) throw new Error(stderr);
};
try {
  await cluster.open({
    flags: { 'kube-controller-manager': { controllers: 'serviceaccount,nodelifecycle' } },
  });
  const fill = async (_: unknown, first: number): Promise<void> => {
    const ns = await cluster.namespace(`team-${first}`);
    for (let index = first; index < WORKLOADS; index += NAMESPACES) await addWorkload(ns, index);
  };
  await Promise.all(Array.from({ length: NAMESPACES }, fill));

  const dashboard = cluster.spawn(['dashboard', '--port=0']);
  const [, url = ''] = await dashboard.waitForLine(/^Dashboard: (.*)/);
  // Waiting frame by frame evaluates text in the page, which its policy forbids.
  const page = await browser.newPage({ bypassCSP: true });
  const shown = (text: string): Promise<unknown> =>
    page.waitForFunction(`document.body.innerText.includes('${text}')`);
  const figures = {
    'start until served, ms': await medianMs(
      () => eventually(async () => (await fetch(`${url}/api/overview`)).ok),
      1,
    ),
    'overview answer, ms': await medianMs(async () => (await fetch(`${url}/api/overview`)).text()),
    'page load until rows show, ms': await medianMs(() =>
      page.goto(url).then(() => shown('largest waste first')),
    ),
    'search until its row shows, ms': await medianMs((round) =>
      page
        .getByRole('searchbox')
        .fill(`app-${Math.floor(WORKLOADS / 2) + round}`)
        .then(() => shown(`/app-${Math.floor(WORKLOADS / 2) + round}`)),
    ),
    'resident memory, MiB': Math.round(
      Number(execFileSync('ps', ['-o', 'rss=', '-p', `${dashboard.pid}`])) / 1024,
    ),
    'snug report -A, ms': await medianMs(() => succeed('report', '-A'), 1),
    'snug explain, ms': await medianMs(() => succeed('explain', '-n', 'team-0', 'app-0'), 1),
  };
  console.table(figures);
} finally {
  await Promise.all([browser.close(), cluster.close()]);
}
