import type { Condition, KubeObject } from '@snug/core/api';
import { readManifests } from './manifests.ts';

export interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  items?: Schema;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

export interface CrdVersion {
  name: string;
  served: boolean;
  storage: boolean;
  schema?: { openAPIV3Schema: Schema };
  subresources?: { status?: object };
  additionalPrinterColumns?: { name: string }[];
}

export interface Crd extends KubeObject {
  spec: { versions: CrdVersion[] };
  status?: { storedVersions?: string[]; conditions?: Condition[] | null };
}

export function shippedCrds(): Crd[] {
  return ['verticalpodautoscalers', 'verticalpodautoscalercheckpoints'].flatMap((plural) =>
    readManifests<Crd>(`crds/${plural}.yaml`),
  );
}

/** The versions to write over an installed CRD, such that no stored object loses anything. */
export function versionsOver(installed: Crd, shipped: Crd): CrdVersion[] {
  const ours = shipped.spec.versions.map((version) => {
    const theirs = installed.spec.versions.find(({ name }) => name === version.name)?.schema;
    if (!version.served || !version.schema || !theirs) return version;
    const openAPIV3Schema = withFieldsOf(theirs.openAPIV3Schema, version.schema.openAPIV3Schema);
    return { ...version, schema: { openAPIV3Schema } };
  });
  // The API server refuses to drop a version that objects may still be stored in.
  const stillStored = installed.spec.versions
    .filter(({ name }) => installed.status?.storedVersions?.includes(name))
    .filter(({ name }) => !ours.some((version) => version.name === name));
  return [...ours, ...stillStored.map((version) => ({ ...version, served: false, storage: false }))];
}

/** A field that leaves the schema is erased from every object, so those of a newer release stay. */
function withFieldsOf(theirs: Schema | undefined, ours: Schema): Schema {
  if (ours.items) return { ...ours, items: withFieldsOf(theirs?.items, ours.items) };
  if (!ours.properties) return ours;
  const merged = Object.entries(ours.properties).map(([name, schema]): [string, Schema] => [
    name,
    withFieldsOf(theirs?.properties?.[name], schema),
  ]);
  return { ...ours, properties: { ...theirs?.properties, ...Object.fromEntries(merged) } };
}

/** The paths that `wanted` defines and `installed` would erase, such as `spec.startupBoost`. */
export function missingFields(installed: Schema | undefined, wanted: Schema, path = ''): string[] {
  if (!installed) return [path];
  if (installed['x-kubernetes-preserve-unknown-fields'] && !installed.properties) return [];
  if (wanted.items) return missingFields(installed.items, wanted.items, `${path}[]`);
  return Object.entries(wanted.properties ?? {})
    .filter(([name]) => path !== '' || name === 'spec' || name === 'status')
    .flatMap(([name, schema]) =>
      missingFields(installed.properties?.[name], schema, path ? `${path}.${name}` : name),
    );
}
