import assert from 'node:assert/strict';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import {
  adminTls,
  container,
  eventually,
  pod,
  type Namespace,
  type TestCluster,
} from '../../support/index.ts';

/** Registers a webhook, called after ours, for objects of one kind in the namespace. */
export async function mutateIn(
  cluster: TestCluster,
  ns: Namespace,
  [group, resource]: [string, string],
  operationsFor: (object: any) => object[],
  operation = 'CREATE',
): Promise<void> {
  const { ca, cert, key } = adminTls(cluster.kwok.pkiFolder);
  const server = createServer({ cert, key }, (request, response) => {
    void json(request).then(({ apiVersion, kind, request: { uid, object } }: any) => {
      const patch = Buffer.from(JSON.stringify(operationsFor(object))).toString('base64');
      response.setHeader('content-type', 'application/json');
      response.end(
        JSON.stringify({ apiVersion, kind, response: { uid, allowed: true, patchType: 'JSONPatch', patch } }),
      );
    });
  }).unref();
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  await cluster.api.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: `zz-${ns.name}` },
    webhooks: [
      {
        name: 'reset.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: {
          url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
          caBundle: ca!.toString('base64'),
        },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns.name } },
        rules: [{ operations: [operation], apiGroups: [group], apiVersions: ['v1'], resources: [resource] }],
      },
    ],
  });
}

/** Sets the CPU request of the named container back to 100m. */
export async function resetContainerIn(
  cluster: TestCluster,
  ns: Namespace,
  containerName: string,
): Promise<void> {
  await mutateIn(cluster, ns, ['', 'pods'], (object) => {
    const index = object.spec.containers.findIndex(({ name }: any) => name === containerName);
    return [{ op: 'add', path: `/spec/containers/${index}/resources/requests/cpu`, value: '100m' }];
  });
  const probe = pod('probe', { containers: [container(containerName, { cpu: '1' })] });
  await eventually(async () => {
    const { spec } = await ns.connection.send('POST', `${await ns.path('Pod')}?dryRun=All`, probe);
    assert.equal(spec.containers[0].resources.requests.cpu, '100m');
  });
}

/** Leaves a new pod that asks for this much CPU to a scheduler that does not exist. */
export async function strandIn(cluster: TestCluster, ns: Namespace, cpu: string): Promise<void> {
  await mutateIn(cluster, ns, ['', 'pods'], ({ spec }) =>
    spec.containers[0].resources.requests.cpu === cpu
      ? [{ op: 'add', path: '/spec/schedulerName', value: 'nobody' }]
      : [],
  );
  const probe = pod('probe', { containers: [container('app', { cpu })] });
  await eventually(async () => {
    const { spec } = await ns.connection.send('POST', `${await ns.path('Pod')}?dryRun=All`, probe);
    assert.equal(spec.schedulerName, 'nobody');
  });
}

export async function denyIn(
  cluster: TestCluster,
  ns: Namespace,
  rule: object,
  message: string,
  expression = 'false',
): Promise<void> {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: ns.name } };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns.name } },
    resourceRules: [{ apiVersions: ['v1'], ...rule }],
  };
  const validations = [{ expression, message }];
  await cluster.api.create(
    { ...common, kind: 'ValidatingAdmissionPolicy', spec: { matchConstraints, validations } },
    {
      ...common,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: ns.name, validationActions: ['Deny'] },
    },
  );
}

export async function denyResizesIn(cluster: TestCluster, ns: Namespace): Promise<void> {
  await denyIn(
    cluster,
    ns,
    { operations: ['UPDATE'], apiGroups: [''], resources: ['pods/resize'] },
    'no resizes here',
  );
  const [{ metadata }] = await ns.pods();
  await eventually(() => assert.rejects(ns.patch('Pod', `${metadata.name}/resize`, {}), /no resizes here/));
}
