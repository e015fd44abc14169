import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { REASONS } from '@snug/core/reasons';
import { FETCH_TOOLS_TIMEOUT_MS, repositoryPath, run, tool } from '../../support/index.ts';
import { ALERTS } from './monitoring.ts';

const DEPLOY = repositoryPath('deploy');

function byName(manifests: string): Record<string, any> {
  const objects = parseAllDocuments(manifests).flatMap((document) => document.toJS() ?? []);
  return Object.fromEntries(objects.map((object) => [`${object.kind}/${object.metadata.name}`, object]));
}

describe('the chart and the kustomize base', () => {
  let [helm, kubectl] = ['', ''];
  before(async function () {
    this.timeout(FETCH_TOOLS_TIMEOUT_MS);
    [helm, kubectl] = [await tool('helm'), await tool('kubectl')];
  });

  async function render(values: object, ...flags: string[]): Promise<Record<string, any>> {
    const args = ['template', 'snug', DEPLOY, '--namespace=kube-system', '--values=-', ...flags];
    return byName(await run(helm, args, { input: JSON.stringify(values) }));
  }
  const podOf = (objects: Record<string, any>, name: string) =>
    objects[`Deployment/${name}`].spec.template.spec;
  const envOf = ({ containers }: any) =>
    Object.fromEntries(
      containers[0].env.map(({ name, value, valueFrom }: any) => [
        name,
        value ?? valueFrom.secretKeyRef?.name,
      ]),
    );

  it('give the same objects (if not, run scripts/render-workloads.js)', async () => {
    const fromChart = await render({ redis: { passwordSecret: 'snug-redis' } }, '--include-crds');
    assert.deepEqual(byName(await run(kubectl, ['kustomize', DEPLOY])), fromChart);
  });

  it('restart no pod for a change of replicas', async () => {
    const [one, three] = await Promise.all(
      [1, 3].map((replicas) =>
        render({ recommender: { replicas }, updater: { replicas }, admission: { replicas } }),
      ),
    );
    for (const name of ['vpa-recommender', 'vpa-updater', 'vpa-admission-controller'])
      assert.deepEqual(podOf(three, name), podOf(one, name));
  });

  it('give the same monitoring', async () => {
    const fromChart = await render({
      nodes: { enabled: true, cloudProvider: 'kwok' },
      monitoring: { serviceMonitor: true, alerts: true, dashboard: true },
    });
    const fromKustomize = byName(await run(kubectl, ['kustomize', `${DEPLOY}/monitoring`]));
    assert.equal(Object.keys(fromKustomize).length, 3);
    for (const [name, { spec, data }] of Object.entries(fromKustomize)) {
      assert.deepEqual(fromChart[name].spec ?? fromChart[name].data, spec ?? data);
    }
  });

  it("pass Helm's lint, and carry the package's version", async () => {
    await run(helm, ['lint', '--strict', DEPLOY]);
    const read = (path: string) => parse(readFileSync(repositoryPath(path), 'utf8'));
    assert.equal(read('deploy/Chart.yaml').appVersion, read('package.json').version);
  });

  it("run no Redis beside the user's own, and hand over its secrets", async () => {
    const url = 'rediss+sentinel://one,two/queues';
    const objects = await render({
      redis: { url, passwordSecret: 'a', sentinelPasswordSecret: 'b', caSecret: 'c' },
    });
    assert.deepEqual(
      Object.keys(objects).filter((name) => name.endsWith('/snug-redis')),
      [],
    );
    const pod = podOf(objects, 'vpa-updater');
    const { REDIS_CA_FILE, ...env } = envOf(pod);
    assert.deepEqual(env, {
      NAMESPACE: undefined,
      REDIS_URL: url,
      REDIS_PASSWORD: 'a',
      REDIS_SENTINEL_PASSWORD: 'b',
    });
    assert.equal(REDIS_CA_FILE, `${pod.containers[0].volumeMounts[0].mountPath}/ca.crt`);
    assert.equal(pod.volumes[0].secret.secretName, 'c');
    assert.equal(envOf(podOf(await render({ redis: { url } }), 'vpa-updater')).REDIS_PASSWORD, undefined);
  });

  it('leave out all of a process that is switched off, its alerts included', async () => {
    const objects = await render({ updater: { enabled: false }, monitoring: { alerts: true } });
    assert.doesNotMatch(JSON.stringify(objects), /(vpa|snug)[-_]updater/);
  });

  it("let a process's settings override those of all pods", async () => {
    const objects = await render({
      podDefaults: { nodeSelector: { a: '1' } },
      updater: { nodeSelector: { b: '2' } },
    });
    const selectors = ['vpa-updater', 'vpa-recommender', 'snug-redis'].map(
      (name) => podOf(objects, name).nodeSelector,
    );
    assert.deepEqual(selectors, [{ b: '2' }, { a: '1' }, { a: '1' }]);
  });

  it("let a process into Redis whose label a site's own has replaced", async () => {
    const objects = await render({ updater: { podLabels: { 'app.kubernetes.io/part-of': 'platform' } } });
    const { from } = objects['NetworkPolicy/snug-redis'].spec.ingress[0];
    assert.deepEqual(
      from.map(({ podSelector }) => podSelector.matchLabels),
      [{ 'app.kubernetes.io/part-of': 'snug' }, { app: 'vpa-updater' }],
    );
  });

  it("never take down the only webhook on the host's network before its successor is Ready", async () => {
    const objects = await render({
      admission: { hostNetwork: true, replicas: 1 },
      redis: { networkPolicy: false },
    });
    assert.equal(objects['Deployment/vpa-admission-controller'].spec.strategy, undefined);
  });

  it("leave the user to the platform, or take the site's own", async () => {
    const objects = await render({
      podDefaults: { platformPicksUser: true },
      redis: { platformPicksUser: false, securityContext: { runAsUser: 1_000_650_000 } },
    });
    const common = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
    assert.deepEqual(
      ['vpa-updater', 'snug-redis'].map((name) => podOf(objects, name).securityContext),
      [common, { ...common, runAsUser: 1_000_650_000, runAsGroup: 65_534 }],
    );
  });

  it("give the node autoscaler admission's gates, by which it foresees sizes", async () => {
    const nodes = { enabled: true, cloudProvider: 'kwok' };
    const { containers } = podOf(
      await render({ nodes, featureGates: { NativeSidecar: true } }),
      'snug-nodes',
    );
    assert.ok(containers[0].args.includes('--feature-gates=NativeSidecar=true'));
  });

  it('take the words for off as off', async () => {
    const switches = (off) =>
      render({
        recommender: { sharding: off },
        admission: { hostNetwork: off },
        redis: { networkPolicy: off, passwordSecret: 'a' },
        monitoring: { serviceMonitor: off, alerts: off, dashboard: off },
      });
    for (const word of ['false', 'No', 'off']) assert.deepEqual(await switches(word), await switches(false));
  });

  it('keep a namespace of digits a text', async () => {
    const objects = await render({ monitoring: { dashboard: true } }, '--namespace=2024');
    const namespaces = Object.values(objects).flatMap(({ metadata }) => metadata.namespace ?? []);
    assert.deepEqual(new Set(namespaces), new Set(['2024']));
  });

  it('write long numbers in full', async () => {
    const objects = await render({ image: { tag: 20_261_230 }, redis: { maxMemory: 200_000_000 } });
    assert.equal(podOf(objects, 'vpa-updater').containers[0].image, 'snug-vpa:20261230');
    assert.ok(podOf(objects, 'snug-redis').containers[0].args.includes('200000000'));
  });

  for (const [title, values, cause] of [
    ['a mistyped key', { updater: { replica: 2 } }, /replica/],
    ['the node autoscaler without a provider', { nodes: { enabled: true } }, /nodes.cloudProvider/],
    [
      'a webhook that its own policy would shut out',
      { admission: { hostNetwork: true } },
      /redis.networkPolicy=false/,
    ],
  ] as const) {
    it(`refuse ${title}`, () => assert.rejects(render(values), cause));
  }

  it('alert only on reasons that exist', () => {
    const reasons = ALERTS.flatMap(({ expr }) => /reason=~?"(.*?)"/.exec(expr)?.[1]?.split('|') ?? []);
    assert.ok(reasons.length > 0);
    assert.deepEqual(
      reasons.filter((reason) => !(reason in REASONS)),
      [],
    );
  });
});
