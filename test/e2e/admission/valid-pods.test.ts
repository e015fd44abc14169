import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { sizePod } from '@snug/core/sizing';
import fc from 'fast-check';
import { namespaceRules, podSpecs, vpaParts } from '../../fixtures/sizing-arbitraries.ts';
import {
  concurrently,
  deployment,
  eventually,
  repositoryPath,
  PATIENT_WEBHOOK,
  useCluster,
  vpa,
} from '../../support/index.ts';
import { dryRunPod, limitRange, untilSeen } from './probes.ts';

// SNUG_TEST_NAMESPACES=200 makes a long run of it.
const NAMESPACES = Number(process.env.SNUG_TEST_NAMESPACES ?? 16);
const VPAS_EACH = 3;
const PODS_EACH = 6;

describe('pods that the API server accepts before the patch', () => {
  const cluster = useCluster();
  before(() => cluster.start('admission', ['--feature-gates=CPUStartupBoost=true', PATIENT_WEBHOOK]));

  async function namespaceWith({ limits, quota }) {
    const ns = await cluster.namespace();
    if (limits.length > 0) await ns.create(limitRange(...limits));
    if (quota)
      await ns.create({
        apiVersion: 'v1',
        kind: 'ResourceQuota',
        metadata: { name: 'compute' },
        spec: quota,
      });
    return ns;
  }

  async function ownerWith(ns, name, { annotations, containerPolicies, startupBoost, recommendations }) {
    const policy = { annotations, containerPolicies, spec: { startupBoost } };
    const owner = await ns.create(vpa(name, policy), deployment(name, { replicas: 0 }));
    await ns.recommend(name, ...recommendations);
    await untilSeen(cluster, ns, name);
    return owner;
  }

  /** The webhook and the API server each learn of a new rule in their own time, so only a lasting refusal counts. */
  function verdictsOn(ns, owner, spec, input) {
    const both = async () => {
      const before = await dryRunPod(ns, undefined, spec).catch((error) =>
        assert.ok([403, 422].includes(error.status), error),
      );
      return before && { before, after: await dryRunPod(ns, owner, spec) };
    };
    return eventually(both, { timeoutMs: 10_000 }).catch((error) =>
      assert.fail(`${error.message}\n${JSON.stringify({ ...input, spec })}`),
    );
  }

  it('are accepted after it, whatever the policy, LimitRanges and quota', async function () {
    this.timeout(60_000 + NAMESPACES * 5000);
    const exactly = (arbitrary, length) => fc.array(arbitrary, { minLength: length, maxLength: length });
    const samples = fc.sample(
      fc.tuple(namespaceRules, exactly(fc.tuple(vpaParts, exactly(podSpecs, PODS_EACH)), VPAS_EACH)),
      {
        seed: 7,
        numRuns: NAMESPACES,
      },
    );
    let changed = 0;
    const work = async () => {
      for (let sample; (sample = samples.pop());) {
        const [rules, workloads] = sample;
        const ns = await namespaceWith(rules);
        for (const [index, [parts, specs]] of workloads.entries()) {
          const owner = await ownerWith(ns, `web-${index}`, parts);
          for (const spec of specs) {
            const pods = await verdictsOn(ns, owner, spec, { rules, parts });
            const sizes = (pod) => pod.spec.containers.map(({ resources }) => resources);
            if (pods && !isDeepStrictEqual(sizes(pods.before), sizes(pods.after))) changed++;
          }
        }
      }
    };
    await Promise.all([work(), work(), work(), work()]);
    if (process.env.SNUG_TEST_NAMESPACES) console.log(`      ${changed} valid pods were changed`);
    assert.ok(
      changed > (NAMESPACES * VPAS_EACH * PODS_EACH) / 4,
      `only ${changed} pods were valid and changed`,
    );
  });

  for (const type of ['Container', 'Pod']) {
    it(`include one whose limit of zero meets a ${type} maximum, as the updater foresees`, async () => {
      const limits = [{ type, max: { cpu: '1' } }];
      const ns = await namespaceWith({ limits });
      const recommendations = [{ containerName: 'app', target: { memory: '500Mi' } }];
      const owner = await ownerWith(ns, 'web', { recommendations });
      const resources = { requests: { cpu: '0', memory: '100Mi' }, limits: { cpu: '0' } };
      const containers = [{ name: 'app', image: 'app', resources }];
      const pod = await eventually(async () => {
        const admitted = await dryRunPod(ns, owner, { containers });
        assert.deepEqual(admitted.spec.containers[0].resources.requests, { cpu: '0', memory: '500Mi' });
        return admitted;
      });
      const context = { gates: {}, limitRanges: await ns.list('LimitRange') };
      assert.equal(
        sizePod(pod, await ns.get('VPA', 'web'), context, { kind: 'replacement' }).refusal,
        undefined,
      );
    });
  }

  const refusedUpstream = readFileSync(repositoryPath('test/fixtures/admission.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line, index) => ({ ...JSON.parse(line), number: index + 1 }))
    .filter(({ upstreamRefused }) => upstreamRefused);

  concurrently(
    Object.fromEntries(
      refusedUpstream.map(({ number, containers, target, policies, limitRange: limits }) => [
        `include case ${number}, where upstream's pod was refused`,
        async () => {
          const ns = await namespaceWith({ limits });
          const recommendations = Object.entries(target).map(([containerName, each]) => ({
            containerName,
            target: each,
          }));
          const owner = await ownerWith(ns, 'web', { containerPolicies: policies, recommendations });
          await eventually(async () => {
            const { metadata } = await dryRunPod(ns, owner, { containers });
            assert.match(metadata.annotations.vpaUpdates, /LimitRange/);
          });
        },
      ]),
    ),
  );
});
