import assert from 'node:assert/strict';
import { isReady } from '@snug/core/api';
import {
  Api,
  deployment,
  describeInOwnNetwork,
  eventually,
  looseCrd,
  node,
  repositoryPath,
} from '../../support/index.ts';
import { run, stopAtFirstFailure, tool, useCluster, vpa, type Namespace } from '../../support/index.ts';
import { ALERTS, DASHBOARD_QUERIES, metricsDeclaredIn, metricsIn, startPrometheus } from './monitoring.ts';
import { StandInNode, type RunningContainer } from './stand-in-node.ts';

const DEPLOY = repositoryPath('deploy');
const ROLES = ['vpa-recommender', 'vpa-updater', 'vpa-admission-controller'];
const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };
const OURS = 'app.kubernetes.io/part-of=snug';
// As the chart refers to the Prometheus operator's kinds without bringing them.
const OPERATOR_CRDS = ['ServiceMonitor', 'PrometheusRule'].map((kind) =>
  looseCrd('monitoring.coreos.com', 'v1', kind),
);
const KWOK_PROVIDER_MAPS = Object.entries({
  'kwok-provider-config': {
    config: '{readNodesFrom: configmap, nodegroups: {fromNodeLabelKey: pool}, configmap: {name: templates}}',
  },
  templates: { templates: JSON.stringify(node('template', { labels: { pool: 'spare' } })) },
}).map(([name, data]) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data }));

// One installation's life, in order. The API server dials the webhook's Service, hence the own network.
describeInOwnNetwork('installing into a cluster', import.meta.url, function () {
  this.timeout(150_000);
  stopAtFirstFailure();
  const cluster = useCluster({ install: false });
  const running: Record<string, RunningContainer> = {};
  let standIn: StandInNode | undefined;
  let shop: Namespace;

  afterEach(function () {
    if (this.currentTest?.state === 'failed') console.log(standIn?.lines.slice(-80).join('\n'));
  });
  after(() => standIn?.stop());

  const kubectl = (...args: string[]) => cluster.kwok.kubectl(args);
  const helm = async (...args: string[]) =>
    run(await tool('helm'), [...args, '--namespace=snug', `--kubeconfig=${cluster.kubeconfig}`]);

  async function problems(): Promise<Record<string, string>> {
    const { stdout } = await cluster.snug(['doctor', '--json'], { REDIS_URL: '', NAMESPACE: '' });
    const found = JSON.parse(stdout).findings.filter(({ level }: any) => level === 'problem');
    return Object.fromEntries(found.map(({ check, message, cure }: any) => [check, `${message} ${cure}`]));
  }

  async function runAll(namespace: string, names: string[]): Promise<void> {
    standIn = new StandInNode(cluster, namespace);
    for (const name of ['snug-redis', ...names]) running[name] = await standIn.run(name);
  }

  async function assertPodsGetSized(name: string): Promise<void> {
    await shop.create(deployment(name));
    await shop.readyPods(name);
    await shop.create(vpa(name));
    // On the fake node, where the annotations count.
    await eventually(async () =>
      assert.deepEqual(await shop.requests(name), Array(2).fill({ cpu: '25m', memory: '250Mi' })),
    );
  }

  it('applies the kustomize base under the restricted Pod Security level', async () => {
    await cluster.api.patch('Namespace', 'kube-system', { metadata: { labels: RESTRICTED } });
    await kubectl(
      '-n',
      'kube-system',
      'create',
      'secret',
      'generic',
      'snug-redis',
      '--from-literal=password=a b/c@d',
    );
    await kubectl('apply', '--warnings-as-errors', '-k', DEPLOY);
    await eventually(async () => assert.equal((await cluster.api.list('Pod', OURS)).length, 5));
  });

  it('keeps its pods off fake nodes, and says why nothing runs', async () => {
    const cause = /nothing runs.*`snug up` or `docker compose up`/is;
    assert.match((await problems()).pods!, cause);
    assert.match((await cluster.snug(['install'])).stderr, cause);
    assert.match(await kubectl('-n', 'kube-system', 'describe', 'pod', '-l', 'app=vpa-updater'), cause);
    assert.deepEqual(
      (await cluster.api.list('Pod', OURS)).filter(({ spec }) => spec.nodeName),
      [],
    );
  });

  it("runs the loop with the manifests' own arguments, accounts and Services", async () => {
    await runAll('kube-system', ROLES);
    shop = await cluster.namespace('shop');
    await assertPodsGetSized('web');
    const { webhooks } = await cluster.api.get('MutatingWebhookConfiguration', 'vpa-webhook-config');
    assert.equal(webhooks[0].clientConfig.service.name, 'vpa-webhook');
    assert.deepEqual(
      standIn!.lines.filter((line) => /forbidden/.test(line)),
      [],
    );
    assert.match(
      await kubectl('-n', 'shop', 'get', 'vpa', '-o', 'wide'),
      /REASON +MESSAGE\nweb +Recreate +25m +250Mi +True /,
    );
  });

  it('lands on a real node once there is one, and the doctor then misses only a metrics API', async () => {
    await cluster.api.create(node('real', { real: true }));
    await eventually(async () => (await cluster.api.list('Pod', OURS)).every(isReady));
    assert.deepEqual(await problems(), {
      usage: 'Nothing serves metrics.k8s.io, so pods on real nodes have no usage. Install metrics-server.',
    });
    await cluster.api.delete('Node', 'real');
  });

  it('raises no alert in a real Prometheus while all is well, and the right ones once it is not', async () => {
    const services = await cluster.api.list('Service', OURS);
    const scraped = services.filter(({ spec }) => spec.ports[0].name === 'prometheus');
    const ports = Object.fromEntries(
      scraped.map(({ metadata, spec }) => [metadata.labels.app, spec.ports[0].port]),
    );
    const prometheus = await startPrometheus(cluster.kwok.folder, ports);
    const raised = async () =>
      [
        ...new Set<string>(
          (await prometheus.api('alerts')).alerts.map(({ labels }: any) => labels.alertname),
        ),
      ].sort();
    try {
      await eventually(async () => {
        assert.equal((await prometheus.api('query', { query: 'snug_redis_up == 1' })).result.length, 3);
        const { groups } = await prometheus.api('rules');
        assert.deepEqual(
          groups.flatMap(({ rules }: any) => rules.map(({ health }: any) => health)),
          ALERTS.map(() => 'ok'),
        );
        assert.deepEqual(await raised(), []);
      });
      for (const query of DASHBOARD_QUERIES) await prometheus.api('query', { query });

      await Promise.all(['snug-redis', 'vpa-recommender'].map((name) => running[name]!.child.kill()));
      await eventually(async () =>
        assert.deepEqual(await raised(), ['SnugRecommenderDown', 'SnugRedisUnavailable', 'SnugUpdaterDown']),
      );
    } finally {
      await prometheus.child.kill();
    }
  });

  it("is removed the manual's way, and the VPAs stay", async () => {
    await standIn!.stop();
    await kubectl('delete', '--ignore-not-found', '-f', `${DEPLOY}/workloads`, '-f', `${DEPLOY}/rbac`);
    assert.equal((await cluster.snug(['uninstall'])).code, 0);
    assert.deepEqual(await cluster.api.list('MutatingWebhookConfiguration'), []);
    assert.equal((await shop.condition('web', 'RecommendationProvided')).status, 'True');
  });

  it('installs the whole chart in a restricted namespace of its own, and warns of fake nodes', async () => {
    await cluster.namespace('snug', RESTRICTED);
    await cluster.api.create(...OPERATOR_CRDS);
    await eventually(() => Promise.all(OPERATOR_CRDS.map(({ spec }) => cluster.api.list(spec.names.kind))));
    const extras = 'monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.dashboard=true';
    const notes = await helm(
      'install',
      'snug',
      DEPLOY,
      `--set=${extras},nodes.enabled=true,nodes.cloudProvider=kwok`,
    );
    assert.match(notes, /WARNING: Snug will do nothing here.*snug up/s);

    const api = new Api(cluster.api.connection, 'snug');
    await eventually(async () => assert.equal((await api.list('Pod')).length, 6));
    const [{ spec }] = await api.list('ServiceMonitor');
    const selector = new URLSearchParams(spec.selector.matchLabels).toString();
    const scraped = (await api.list('Service', decodeURIComponent(selector))).filter(
      (service) => service.spec.ports[0].name === spec.endpoints[0].port,
    );
    assert.deepEqual(
      scraped.map(({ metadata }): string => metadata.labels[spec.jobLabel]).sort(),
      ['snug-nodes', ...ROLES].sort(),
    );
  });

  it("runs the loop from the chart, and keeps Redis's password through an upgrade", async () => {
    const password = async () =>
      (await new Api(cluster.api.connection, 'snug').get('Secret', 'snug-redis')).data.password;
    const before = await password();
    await helm(
      'upgrade',
      'snug',
      DEPLOY,
      '--reuse-values',
      '--set=featureGates.InPlace=true,recommender.sharding=true',
    );
    assert.equal(await password(), before);
    await new Api(cluster.api.connection, 'snug').create(...KWOK_PROVIDER_MAPS);
    await runAll('snug', [...ROLES, 'snug-nodes']);
    await assertPodsGetSized('api');
    assert.deepEqual(
      standIn!.lines.filter((line) => /forbidden/.test(line)),
      [],
    );
  });

  it('serves every metric that the alerts and the dashboard name', async () => {
    const served = (
      await Promise.all([...ROLES, 'snug-nodes'].map((name) => running[name]!.get('/metrics')))
    ).flatMap(metricsDeclaredIn);
    const named = [...DASHBOARD_QUERIES, ...ALERTS.map(({ expr }) => expr)].flatMap(metricsIn);
    assert.ok(named.length > 20);
    assert.deepEqual(
      named.filter((name) => !served.includes(name)),
      [],
    );
  });

  it('keeps the VPAs through `helm uninstall`', async () => {
    await helm('uninstall', 'snug');
    assert.equal((await shop.list('VPA')).length, 2);
  });
});
