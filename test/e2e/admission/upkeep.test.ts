import assert from 'node:assert/strict';
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { createLogger } from '@snug/runtime';
import { RegistrationKeeper } from '../../../packages/admission/src/registration/keeper.ts';
import { canaryCheck } from '../../../packages/updater/src/canaries.ts';
import {
  Api,
  eventually,
  issueAuthority,
  issueServing,
  quota,
  useCluster,
  vpa,
} from '../../support/index.ts';
import { denyIn, mutateIn } from '../updater/rival-policies.ts';
import { canary, clientOf, registeredWebhook, REGISTRATION, send, untilReachable } from './probes.ts';

const SECRET = ['Secret', 'snug-webhook-tls'] as const;
const DAY_MS = 86_400_000;
const base64 = (text) => Buffer.from(text).toString('base64');

describe("the webhook's upkeep", () => {
  const cluster = useCluster();
  let home;
  before(() => (home = new Api(cluster.api.connection, 'kube-system')));

  const servedBy = async (admission) => (await send(admission.webhookPort)).certificate;
  const stopAll = () => Promise.all(cluster.processes.map((process) => process.stop()));

  describe('with nothing given', () => {
    let admission;
    before(async () => (admission = await cluster.start('admission', ['--webhook-labels=team:platform'])));
    after(stopAll);

    it('is registered by the time that it has started, and renews the Lease', async () => {
      const { metadata, webhooks } = await cluster.api.get(...REGISTRATION);
      await untilReachable(cluster);
      assert.deepEqual(metadata.labels, { team: 'platform' });
      const { name, failurePolicy, timeoutSeconds, namespaceSelector } = webhooks[0];
      assert.deepEqual(
        [name, failurePolicy, timeoutSeconds, namespaceSelector],
        ['vpa.k8s.io', 'Ignore', 3, {}],
      );
      assert.ok((await eventually(() => home.get('Lease', 'vpa-admission-controller'))).spec.renewTime);
      assert.equal(await admission.metric('snug_admission_registration_writes_total'), 1);
    });

    it('restores a deleted registration, with what others had set on it', async () => {
      const annotations = { 'example.com/inject-ca-from': 'kube-system/ca' };
      const before = await registeredWebhook(cluster);
      await cluster.api.patch(...REGISTRATION, [
        {
          op: 'add',
          path: '/metadata/annotations',
          value: { ...annotations, 'argocd.argoproj.io/tracking-id': 'vpa' },
        },
        { op: 'replace', path: '/webhooks/0/reinvocationPolicy', value: 'IfNeeded' },
        // Once this is put right, admission has seen the rest.
        { op: 'replace', path: '/webhooks/0/timeoutSeconds', value: 9 },
      ]);
      const isRight = async () =>
        assert.deepEqual(await registeredWebhook(cluster), { ...before, reinvocationPolicy: 'IfNeeded' });
      await eventually(isRight);
      await cluster.api.delete(...REGISTRATION);
      await eventually(isRight);
      assert.deepEqual((await cluster.api.get(...REGISTRATION)).metadata.annotations, annotations);
    });

    for (const [what, path, value] of [
      ['address', 'clientConfig/url', 'https://127.0.0.1:1'],
      ['CA bundle', 'clientConfig/caBundle', base64('spoiled')],
      ['pod rule', 'rules/0/resources', ['configmaps']],
      ['namespace selector', 'namespaceSelector', { matchLabels: { never: 'set' } }],
    ]) {
      it(`puts an edited ${what} right`, async () => {
        const before = await registeredWebhook(cluster);
        await cluster.api.patch(...REGISTRATION, [{ op: 'replace', path: `/webhooks/0/${path}`, value }]);
        await eventually(async () => assert.deepEqual(await registeredWebhook(cluster), before));
      });
    }

    it('keeps an object selector that an operator added, and canaries respect it, alone or shared', async () => {
      const setSelector = (value) =>
        cluster.api.patch(...REGISTRATION, [{ op: 'replace', path: '/webhooks/0/objectSelector', value }]);
      await setSelector({ matchExpressions: [{ key: 'unsized', operator: 'DoesNotExist' }] });
      await eventually(async () =>
        assert.equal((await canary(cluster, { podLabels: { unsized: 'yes' } })).fault, 'excluded'),
      );
      await untilReachable(cluster, { podLabels: { app: 'web' } });

      const ns = await cluster.namespace();
      const web = await ns.create(vpa('web'));
      const check = canaryCheck(clientOf(cluster), new Map([[ns.name, {}]]));
      await eventually(async () => {
        const labels = [{ app: 'web' }, { unsized: 'yes' }, {}];
        const [first, excluded, last] = await Promise.all(
          labels.map((podLabels) => check({ vpa: web, podLabels })),
        );
        assert.deepEqual([first, last], [undefined, undefined]);
        assert.match(excluded, /objectSelector .* leaves out these pods/);
      });
      await setSelector({});
    });

    it('restores a deleted or spoiled Secret, with the same certificate', async () => {
      const { data } = await home.get(...SECRET);
      const isBack = async () => assert.deepEqual((await home.get(...SECRET)).data, data);
      await home.delete(...SECRET);
      await eventually(isBack);
      await home.patch(...SECRET, { data: { 'ca.key': base64('spoiled'), 'tls.crt': base64('spoiled') } });
      await eventually(isBack);
    });

    it('takes on a replaced authority, and replaces an expired certificate', async () => {
      const authority = await issueAuthority(Date.now(), 3650 * DAY_MS);
      const expired = await issueServing(authority, ['127.0.0.1'], Date.now() - 2 * DAY_MS, DAY_MS);
      const data = {
        'ca.crt': authority.cert,
        'ca.key': authority.key,
        'tls.crt': expired.cert,
        'tls.key': expired.key,
      };
      await home.patch(...SECRET, {
        data: Object.fromEntries(Object.entries(data).map(([key, pem]) => [key, base64(pem)])),
      });
      await eventually(async () =>
        assert.ok(
          atob((await registeredWebhook(cluster)).clientConfig.caBundle).includes(authority.cert.trim()),
        ),
      );
      await untilReachable(cluster);
      assert.ok(Date.parse((await servedBy(admission)).validTo) > Date.now());
    });

    it('names a policy that refuses the canary, and the cure', async () => {
      const ns = await cluster.namespace();
      const rule = {
        operations: ['CREATE'],
        apiGroups: ['autoscaling.k8s.io'],
        resources: ['verticalpodautoscalers'],
      };
      await denyIn(cluster, ns, rule, 'set maxAllowed');
      await eventually(async () =>
        assert.match(
          (await canary(cluster, { namespace: ns.name })).message ?? '',
          /set maxAllowed.*Exempt VPAs named snug-canary-\*/,
        ),
      );
    });

    it('names a quota that has no room for the canary, and the cure', async () => {
      const ns = await cluster.namespace();
      const hard = { 'count/verticalpodautoscalers.autoscaling.k8s.io': '0' };
      await ns.create(quota(hard));
      await eventually(async () => {
        // The quota controller takes half a minute to find a new kind.
        await ns.patch('ResourceQuota', 'compute/status', { status: { hard, used: hard } });
        assert.match(
          (await canary(cluster, { namespace: ns.name })).message ?? '',
          /exceeded quota.*room for one more VPA/,
        );
      });
    });

    it('does not take a policy that defaults the mode for the webhook', async () => {
      const ns = await cluster.namespace();
      let calls = 0;
      await mutateIn(cluster, ns, ['autoscaling.k8s.io', 'verticalpodautoscalers'], () => {
        calls++;
        return [{ op: 'add', path: '/spec/updatePolicy', value: { updateMode: 'Off' } }];
      });
      await eventually(async () => (await canary(cluster, { namespace: ns.name })).ok && calls > 0);
      admission.signal('SIGSTOP');
      try {
        assert.equal((await canary(cluster, { namespace: ns.name })).fault, 'unreached');
      } finally {
        admission.signal('SIGCONT');
      }
      await untilReachable(cluster);
    });

    it('fails the canary while frozen, and holds up nothing for long', async () => {
      admission.signal('SIGSTOP');
      try {
        const result = await canary(cluster);
        assert.equal(result.fault, 'unreached');
        assert.match(result.message, /no answer from the webhook at https:\/\/127\.0\.0\.1/);
      } finally {
        admission.signal('SIGCONT');
      }
      await untilReachable(cluster);
    });

    it('shares certificate and registration with a second replica, and takes over when that stops', async () => {
      const { uid } = (await cluster.api.get(...REGISTRATION)).metadata;
      const second = await cluster.start('admission', ['--webhook-labels=team:platform']);
      assert.equal((await servedBy(second)).fingerprint256, (await servedBy(admission)).fingerprint256);
      assert.equal((await second.stop()).code, 0);
      const url = `https://127.0.0.1:${admission.webhookPort}`;
      await eventually(async () => assert.equal((await registeredWebhook(cluster)).clientConfig.url, url));
      await untilReachable(cluster);
      assert.equal((await cluster.api.get(...REGISTRATION)).metadata.uid, uid, 'it was updated in place');
    });

    it('names the flag when its port is taken', async () => {
      const rival = await cluster.start('admission', [`--port=${admission.webhookPort}`], { healthy: false });
      assert.equal((await rival.exited).code, 1);
      assert.match(rival.output, /is taken.*--port/);
    });
  });

  describe('with other flags', () => {
    afterEach(stopAll);

    it('renews its certificate before it expires, and narrows itself to one namespace', async () => {
      await home.delete(...SECRET).catch(() => {});
      const ns = await cluster.namespace();
      const admission = await cluster.start('admission', [
        '--certificate-lifetime=9s',
        `--vpa-object-namespace=${ns.name}`,
      ]);
      const first = await servedBy(admission);
      const { caBundle } = (await registeredWebhook(cluster)).clientConfig;
      await eventually(async () => (await servedBy(admission)).fingerprint256 !== first.fingerprint256);
      const bundleNow = Buffer.from(
        (await registeredWebhook(cluster)).clientConfig.caBundle,
        'base64',
      ).toString();
      assert.ok(bundleNow.includes(Buffer.from(caBundle, 'base64').toString()));
      await untilReachable(cluster, { namespace: ns.name });
      assert.equal((await canary(cluster)).fault, 'excluded');
    });

    it('starts with the stored certificate when its renewal is refused', async () => {
      const authority = await issueAuthority(Date.now() - 300 * DAY_MS, 3650 * DAY_MS);
      const aged = await issueServing(authority, ['127.0.0.1'], Date.now() - 300 * DAY_MS, 365 * DAY_MS);
      const stringData = {
        'ca.crt': authority.cert,
        'ca.key': authority.key,
        'tls.crt': aged.cert,
        'tls.key': aged.key,
      };
      await home.delete(...SECRET).catch(() => {});
      await home.create({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: SECRET[1] },
        immutable: true,
        stringData,
      });
      const admission = await cluster.start('admission');
      assert.equal(String(await servedBy(admission)), aged.cert);
      await admission.waitForLine(/Could not keep the certificate/);
      await home.delete(...SECRET);
      await eventually(async () => String(await servedBy(admission)) !== aged.cert);
    });

    it('proves its address behind an object selector that asks for a label', async () => {
      const setSelector = (value) =>
        cluster.api.patch(...REGISTRATION, [{ op: 'add', path: '/webhooks/0/objectSelector', value }]);
      await (await cluster.start('admission')).stop();
      await setSelector({
        matchLabels: { sized: 'yes' },
        matchExpressions: [{ key: 'team', operator: 'Exists' }],
      });
      const admission = await cluster.start('admission');
      const [outcome] = await admission.waitForLine(/reaches the webhook|not known to be reachable/);
      await setSelector({});
      assert.equal(outcome, 'reaches the webhook');
    });

    it('serves the files of a Secret volume, and follows them', async () => {
      const folder = join(cluster.kwok.folder, 'certs');
      const publish = async (name, spoil = {}) => {
        const authority = await issueAuthority(Date.now(), DAY_MS);
        const { cert, key } = await issueServing(authority, ['127.0.0.1'], Date.now(), DAY_MS);
        mkdirSync(join(folder, name), { recursive: true });
        for (const [file, text] of Object.entries({ ca: authority.cert, cert, key, ...spoil }))
          writeFileSync(join(folder, name, file), text);
        symlinkSync(name, join(folder, 'next'));
        renameSync(join(folder, 'next'), join(folder, 'data'));
        return { cert, ca: authority.cert.trim() };
      };
      const isInUse = async ({ cert, ca }) => {
        const { caBundle } = (await registeredWebhook(cluster)).clientConfig;
        assert.equal(String(await servedBy(admission)), cert);
        assert.ok(atob(caBundle).includes(ca));
        return atob(caBundle);
      };
      const first = await publish('first');
      const files = { 'client-ca-file': 'ca', 'tls-cert-file': 'cert', 'tls-private-key': 'key' };
      const admission = await cluster.start('admission', [
        ...Object.entries(files).map(([flag, file]) => `--${flag}=${join(folder, 'data', file)}`),
        '--reload-cert',
        '--webhook-failure-policy-fail',
        '--webhook-timeout-seconds=20',
      ]);
      await isInUse(first);
      assert.equal((await registeredWebhook(cluster)).failurePolicy, 'Fail');

      const second = await publish('second');
      // A peer may serve the first for a while yet.
      assert.ok((await eventually(() => isInUse(second))).includes(first.ca));
      await publish('third', { key: '' });
      await admission.waitForLine(/are not a certificate and its key/);
      await publish(
        'fourth',
        await issueServing(await issueAuthority(Date.now(), DAY_MS), ['elsewhere'], Date.now(), DAY_MS),
      );
      await admission.waitForLine(/is not for 127.0.0.1.*stays in use/);
      await eventually(() => isInUse(second));
      await untilReachable(cluster);
    });

    it('drops an old authority once, and not again when a peer that still needs it puts it back at once', async () => {
      const [own, peers] = await Promise.all([1, 2].map(() => issueAuthority(Date.now(), DAY_MS)));
      const both = base64(`${own.cert.trim()}\n${peers.cert.trim()}\n`);
      const edit = (caBundle) =>
        cluster.api.patch(...REGISTRATION, [
          { op: 'replace', path: '/webhooks/0/clientConfig/caBundle', value: caBundle },
          { op: 'replace', path: '/webhooks/0/timeoutSeconds', value: 9 },
        ]);
      const repaired = () =>
        eventually(async () => {
          const { timeoutSeconds, clientConfig } = await registeredWebhook(cluster);
          return timeoutSeconds === 3 && clientConfig.caBundle;
        });
      const [kube, stopped] = [clientOf(cluster), new AbortController()];
      const keeper = new RegistrationKeeper(
        { kube, log: createLogger('test', 'silent'), signal: stopped.signal },
        { labels: {}, scope: {}, timeoutSeconds: 3, failsClosed: false, writes: { inc() {} } },
      );
      try {
        keeper.trust(own.cert);
        await keeper.register({ url: 'https://127.0.0.1:1' });
        await edit(both);
        assert.equal(await repaired(), both);

        const [now, patch] = [Date.now, kube.patch.bind(kube)];
        const dropped = new Promise((resolve) => {
          const patchAndUndo = async (...given) => {
            await patch(...given);
            await edit(both);
            resolve(given[2].webhooks[0].clientConfig.caBundle);
          };
          mock.method(kube, 'patch', patchAndUndo, { times: 1 });
        });
        mock.method(Date, 'now', () => now() + 11 * 60_000);
        await edit(both);
        assert.equal(await dropped, base64(own.cert));
        assert.equal(await repaired(), both);
      } finally {
        stopped.abort();
        mock.reset();
      }
    });

    it('leaves the registration to others when told to, and is healthy only once it serves', async () => {
      await cluster.api.delete(...REGISTRATION).catch(() => {});
      await cluster.kwok.stopApiServer();
      const flags = [
        '--register-webhook=false',
        '--status-lease-name=other',
        `--kubeconfig=${cluster.kubeconfig}`,
      ];
      let admission;
      try {
        admission = cluster.spawn([
          'admission',
          '--address=127.0.0.1:0',
          '--port=0',
          '--listen-host=127.0.0.1',
          ...flags,
        ]);
        admission.port = Number((await admission.waitForLine(/"port":(\d+),"msg":"Serving metrics/))[1]);
        assert.equal((await admission.get('/health-check')).status, 500);
      } finally {
        await cluster.kwok.startApiServer();
      }
      await admission.waitUntilHealthy();
      await eventually(() => home.get('Lease', 'other'));
      assert.equal((await canary(cluster)).fault, 'unregistered');
    });

    it('tells by itself when the API server no longer reaches it', async () => {
      const registrar = await cluster.start('admission');
      const watcher = await cluster.start('admission', [
        '--register-webhook=false',
        '--self-test-interval=200ms',
        // Admission may not read this Namespace.
        '--vpa-object-namespace=default',
      ]);
      const says = (result) =>
        eventually(async () => (await watcher.metric('snug_admission_self_test', { result })) === 1);
      const set = (field, value) =>
        cluster.api.patch(...REGISTRATION, [{ op: 'add', path: `/webhooks/0/${field}`, value }]);
      await says('ok');
      await set('objectSelector', { matchLabels: { sized: 'yes' } });
      await says('excluded');
      await set('objectSelector', {});
      await registrar.stop();
      await says('unreached');
      assert.equal(await watcher.metric('snug_admission_self_test'), 1);
      await set('namespaceSelector', { matchLabels: { 'kubernetes.io/metadata.name': 'other' } });
      await says('excluded');
      await set('namespaceSelector', { matchExpressions: [{ key: 'opt-out', operator: 'DoesNotExist' }] });
      await says('unknown');
      const ofAks = { key: 'control-plane', operator: 'NotIn', values: ['true'] };
      await set('namespaceSelector', { matchExpressions: [ofAks] });
      await says('unreached');
      await set('namespaceSelector', { matchLabels: { 'kubernetes.io/metadata.name': 'other' } });
      await says('excluded');
      await set('namespaceSelector', {});
      await says('unreached');
      await set('matchConditions', [{ name: 'pods', expression: "request.resource.resource == 'pods'" }]);
      await says('unknown');
    });
  });
});
