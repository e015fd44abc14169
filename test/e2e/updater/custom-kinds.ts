import { eventually, type Namespace } from '../../support/index.ts';

/** A CRD for a controller kind. The test plays its controller. */
export function controllerKind(group: string, kind: string, hasScale: boolean): object {
  const plural = `${kind.toLowerCase()}s`;
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [
        { name: 'v1', served: true, storage: true, schema, subresources: hasScale ? { scale } : {} },
      ],
    },
  };
}

export function createOwner(ns: Namespace, group: string, kind: string, spec: object = {}): Promise<any> {
  return eventually(() => ns.create({ apiVersion: `${group}/v1`, kind, metadata: { name: 'web' }, spec }));
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: any, object: any): any {
  object.metadata.ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  return object;
}
