import assert from 'node:assert/strict';
import {
  deployment,
  eventually,
  freePort,
  repositoryPath,
  snug,
  stopAtFirstFailure,
  useCluster,
  vpa,
} from '../../support/index.ts';
import type { Namespace, SnugProcess } from '../../support/index.ts';

const VPA_CRD = 'verticalpodautoscalers.autoscaling.k8s.io';
const SPEC_SCHEMA = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties';

// One installation's life, in order, with the processes beside the cluster.
describe('snug install, doctor and uninstall', function () {
  this.timeout(120_000);
  stopAtFirstFailure();
  const cluster = useCluster({ install: false });
  let shop: Namespace;
  let roles: Record<string, SnugProcess>;

  /** By check: its level, message and cure. */
  async function doctor(env?: NodeJS.ProcessEnv): Promise<Record<string, string>> {
    const { code, stdout } = await cluster.snug(['doctor', '--json'], env);
    const { healthy, findings } = JSON.parse(stdout);
    assert.equal(code, healthy ? 0 : 1);
    const said: Record<string, string> = {};
    for (const { check, level, message, cure = '' } of findings) {
      assert.equal(cure === '', level === 'ok', `${check} has no cure`);
      said[check] = `${said[check] ?? ''}${level}: ${message} ${cure}\n`;
    }
    return said;
  }

  async function install(): Promise<string[]> {
    const { stdout, stderr } = await cluster.snug(['install', '--json']);
    assert.equal(stderr, '');
    return JSON.parse(stdout).crds.map(({ outcome }: any) => outcome);
  }

  function autoscaler(name: string, image: string, args: string[], podSpec = {}) {
    const manifest = deployment(name, { replicas: 1, containers: [{ name, image, args }], podSpec });
    return { ...manifest, metadata: { name, namespace: 'kube-system' } };
  }

  it('reports a missing kubeconfig, then missing CRDs', async () => {
    const { code, stdout } = await snug(['doctor']);
    assert.equal(code, 1);
    assert.match(stdout, /^problem +cluster +There is no kubeconfig.*\n +Cure: .*\n\n1 problem found/);
    assert.match((await doctor()).crds!, /^problem: .* is not installed. Run `snug install`/);
  });

  it('installs CRDs that can be used at once, and changes nothing the second time', async () => {
    shop = await cluster.namespace('shop');
    assert.deepEqual(await install(), ['created', 'created']);
    await cluster.kwok.kubectl(['-n', 'shop', 'create', '-f', '-'], JSON.stringify(vpa('web')));
    assert.deepEqual(await install(), ['unchanged', 'unchanged']);
  });

  it("updates another release's CRD, and keeps its owner, its stored versions and its newer fields", async () => {
    const old = {
      name: 'v1beta1',
      served: true,
      storage: false,
      schema: { openAPIV3Schema: { type: 'object' } },
    };
    await cluster.api.patch('CustomResourceDefinition', VPA_CRD, [
      { op: 'add', path: '/metadata/labels', value: { owner: 'helm' } },
      { op: 'remove', path: `${SPEC_SCHEMA}/startupBoost` },
      { op: 'add', path: `${SPEC_SCHEMA}/newer`, value: { type: 'string' } },
      { op: 'add', path: '/spec/versions/-', value: old },
    ]);
    await cluster.api.patch('CustomResourceDefinition', `${VPA_CRD}/status`, {
      status: { storedVersions: ['v1beta1', 'v1'] },
    });
    await eventually(
      async () => (await shop.patch('VPA', 'web', { spec: { newer: 'kept' } })).spec.newer === 'kept',
    );
    assert.match((await doctor()).crds!, /^problem: .* drops spec.startupBoost/);

    assert.deepEqual(await install(), ['updated', 'unchanged']);
    const { metadata, spec } = await cluster.api.get('CustomResourceDefinition', VPA_CRD);
    assert.deepEqual(metadata.labels, { owner: 'helm' });
    assert.deepEqual(
      spec.versions.map(({ name, served }: any) => [name, served]),
      [
        ['v1', true],
        ['v1beta2', false],
        ['v1beta1', false],
      ],
    );
    const boost = { spec: { startupBoost: { cpu: { type: 'Factor', factor: 2 } } } };
    const stored = await eventually(async () => {
      const answer = await shop.patch('VPA', 'web', boost);
      return answer.spec.startupBoost !== undefined && answer;
    });
    assert.equal(stored.spec.newer, 'kept');
    await shop.patch('VPA', 'web', { spec: { startupBoost: null } });
  });

  it('finds nothing wrong with a working installation', async () => {
    await cluster.kwok.kubectl(['create', '-f', repositoryPath('deploy/rbac')]);
    await shop.create(deployment('web', { replicas: 1 }));
    roles = {
      admission: await cluster.start('admission'),
      recommender: await cluster.start('recommender', ['--leader-elect']),
      updater: await cluster.start('updater', ['--leader-elect']),
    };
    await eventually(async () =>
      assert.equal((await shop.condition('web', 'Settled'))?.reason, 'BelowMinReplicas'),
    );
    assert.deepEqual(
      Object.values(await doctor()).filter((finding) => !finding.startsWith('ok')),
      [],
    );
  });

  it('says what it could not check, to someone without the rights', async () => {
    const said = await doctor({ KUBECONFIG: await cluster.kubeconfigOf('default', 'shop'), REDIS_URL: '' });
    assert.match(said.crds!, /^note: Not checked: .*forbidden/);
  });

  it('names each of several faults at once', async () => {
    await cluster.api.create(
      autoscaler('vpa-updater', 'snug-vpa', [], { serviceAccountName: 'vpa-recommender' }),
    );
    const rivalWebhook = (await cluster.api.get('MutatingWebhookConfiguration', 'vpa-webhook-config'))
      .webhooks[0];
    await cluster.api.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: 'left-over' },
      webhooks: [rivalWebhook],
    });
    // Times are kept in whole seconds, and these writes must come after Snug's start.
    const { spec } = await cluster.api.connection.send(
      'GET',
      await cluster.api.path('Lease', 'vpa-updater', 'kube-system'),
    );
    await eventually(() => Date.now() > Date.parse(spec.acquireTime) + 1000);
    // As the API server records the writes of upstream's programs.
    const writeAs = async (manager: string, kind: string, object: object) =>
      shop.connection.send('POST', `${await shop.path(kind)}?fieldManager=${manager}`, object);
    await writeAs('recommender', 'VerticalPodAutoscalerCheckpoint', {
      apiVersion: 'autoscaling.k8s.io/v1',
      kind: 'VerticalPodAutoscalerCheckpoint',
      metadata: { name: 'web-other' },
      spec: { vpaObjectName: 'web', containerName: 'other' },
    });
    const involvedObject = { kind: 'Pod', namespace: 'shop', name: 'web-0' };
    await writeAs('updater', 'Event', {
      metadata: { name: 'evicted' },
      reason: 'EvictedByVPA',
      involvedObject,
    });
    await shop.create(deployment('typo', { replicas: 1, usage: { cpu: '1', memory: '380MB' } }));
    await shop.readyPods('typo', 1);
    await roles.admission!.kill();

    const said = await doctor({ REDIS_URL: `redis://:hidden@127.0.0.1:${await freePort()}` });
    assert.match(said.pods!, /^problem: .*fake nodes.*kube-system\/vpa-updater.*`snug up`/);
    assert.match(
      said.rbac!,
      /^problem: `snug updater` needs .*kube-system\/vpa-recommender lacks: .*deploy\/rbac\/updater.yaml/,
    );
    assert.match(said.redis!, /^problem: Cannot use Redis at 127.0.0.1:\d+: .*ECONNREFUSED/);
    assert.doesNotMatch(said.redis!, /hidden/);
    assert.match(
      said.usage!,
      /problem: .* no usage for shop\/typo-\S+ On .*usage-memory: "380MB" is not a quantity/,
    );
    assert.match(said.webhook!, /^problem: The API server gets no answer .*In shop, new pods are not sized/);
    assert.match(said.rivals!, /Several registrations .*: left-over, vpa-webhook-config/);
    assert.match(said.rivals!, /Another recommender also works on shop\/web/);
    assert.match(said.rivals!, /Another updater has just evicted shop\/web-0/);
    await cluster.api.delete('MutatingWebhookConfiguration', 'left-over');
    await shop.delete('VerticalPodAutoscalerCheckpoint', 'web-other');
  });

  it("passes on the updater's word about Redis, and finds a metrics API that is down", async () => {
    await cluster.redis.stop();
    await shop.patch('VPA', 'web', { spec: { updatePolicy: { minReplicas: 1 } } });
    await eventually(async () =>
      assert.equal((await shop.condition('web', 'Settled'))?.reason, 'QueueUnavailable'),
    );
    // Its Service does not exist, so nothing is dialled.
    await cluster.api.create({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1beta1.metrics.k8s.io' },
      spec: {
        group: 'metrics.k8s.io',
        version: 'v1beta1',
        groupPriorityMinimum: 100,
        versionPriority: 100,
        service: { namespace: 'kube-system', name: 'metrics-server' },
      },
    });
    const said = await doctor({ REDIS_URL: '' });
    assert.match(said.redis!, /^problem: The updater reports: /);
    assert.match(said.usage!, /^problem: .* unavailable.*kube-system\/metrics-server/);
  });

  it('does not pretend to remove the webhook of a running admission', async () => {
    roles.admission = await cluster.start('admission');
    const { code, stderr } = await cluster.snug(['uninstall']);
    assert.equal(code, 1);
    assert.match(stderr, /came back, because admission is still running/);
  });

  it('removes what the processes made, and keeps recommendations and history', async () => {
    await Promise.all(Object.values(roles).map((role) => role.stop()));
    const state = async () => ({
      webhooks: (await cluster.api.list('MutatingWebhookConfiguration')).length,
      secrets: (await cluster.api.list('Secret')).length,
      leases: (await cluster.api.list('Lease')).filter(({ metadata }) => /^(vpa|snug)-/.test(metadata.name))
        .length,
      conditions: (await shop.get('VPA', 'web')).status.conditions.map(({ type }: any) => type),
      recommendation: (await shop.get('VPA', 'web')).status.recommendation,
      checkpoints: (await shop.list('VerticalPodAutoscalerCheckpoint')).length,
    });
    const before = await state();
    assert.match(
      (await cluster.snug(['uninstall', '--dry-run'])).stdout,
      /vpa-webhook-config deleted \(dry run\).* in context kwok-/s,
    );
    assert.deepEqual(await state(), before);

    assert.equal((await cluster.snug(['uninstall'])).code, 0);
    const gone = { webhooks: 0, secrets: 0, leases: 0, conditions: ['RecommendationProvided'] };
    assert.deepEqual(await state(), { ...before, ...gone, checkpoints: 1 });
  });

  it('leaves a registration that somebody else wrote', async () => {
    await cluster.api.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: 'vpa-webhook-config' },
    });
    assert.match((await cluster.snug(['uninstall'])).stdout, /stays, because Snug did not write it/);
    assert.equal((await cluster.api.list('MutatingWebhookConfiguration')).length, 1);
  });
});
