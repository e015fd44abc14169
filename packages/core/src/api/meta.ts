// These types are the parts of Kubernetes' raw JSON that Snug reads, under Kubernetes' own names.

export type StringMap = Record<string, string>;

/** A quantity as stored. Custom resources may hold a bare integer. */
export type QuantityText = string | number;
export type ResourceList = Record<string, QuantityText>;

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

/** The API server names a writer after its user agent. */
export const OUR_FIELD_MANAGER = 'snug';

export interface ManagedFields {
  manager?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: unknown;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  generateName?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: StringMap;
  annotations?: StringMap;
  ownerReferences?: OwnerReference[];
  /** The caches drop it. */
  managedFields?: ManagedFields[];
}

export interface KubeObject {
  metadata: ObjectMeta;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function keyOf({ metadata }: KubeObject): string {
  return metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
}

export function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? '';
}

export function isAnnotatedTrue({ metadata }: KubeObject, key: string): boolean {
  return metadata.annotations?.[key]?.trim().toLowerCase() === 'true';
}

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller === true);
}

export function groupOf(apiVersion: string | undefined): string {
  const slash = apiVersion?.indexOf('/') ?? -1;
  return apiVersion && slash > 0 ? apiVersion.slice(0, slash) : '';
}

/** RFC 3339 in whole seconds, as the API server stores times. */
export function formatTime(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, 19)}Z`;
}

/** Undefined for an absent or unreadable time. */
export function parseTime(text: string | null | undefined): number | undefined {
  const epochMs = text ? Date.parse(text) : Number.NaN;
  return Number.isNaN(epochMs) ? undefined : epochMs;
}
