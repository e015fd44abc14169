export const SCALE = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };

/** A CRD that takes any fields. The test plays its controller. */
export function looseCrd(group: string, version: string, kind: string, subresources?: object) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources }],
    },
  };
}

export function controllerReferences({ apiVersion, kind, metadata: { name, uid } }: any): object[] {
  return [{ apiVersion, kind, name, uid, controller: true }];
}

/** Makes a stored object the controller of one that is yet to be created. */
export function ownedBy(owner: any, object: any): any {
  object.metadata.ownerReferences = controllerReferences(owner);
  return object;
}
