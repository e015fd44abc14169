import type { KubeObject, NodeSelector } from '../api/index.ts';

export interface PersistentVolumeClaim extends KubeObject {
  spec?: { volumeName?: string; storageClassName?: string; accessModes?: string[] };
  status?: { phase?: string };
}

export interface PersistentVolume extends KubeObject {
  spec?: { nodeAffinity?: { required?: NodeSelector }; csi?: { driver: string } };
}

export interface StorageClass extends KubeObject {
  provisioner?: string;
  volumeBindingMode?: string;
  allowedTopologies?: { matchLabelExpressions?: { key: string; values: string[] }[] }[];
}

export interface CsiNode extends KubeObject {
  spec?: { drivers?: { name: string; allocatable?: { count?: number } }[] | null };
}

interface Lookup<T> {
  get(key: string): T | undefined;
}

/** Look-ups by `namespace/name`, or by name. A Map or a cache will do. */
export interface Storage {
  claims: Lookup<PersistentVolumeClaim>;
  volumes: Lookup<PersistentVolume>;
  classes: Lookup<StorageClass>;
  csiNodes: Lookup<CsiNode>;
}

export const SELECTED_NODE_ANNOTATION = 'volume.kubernetes.io/selected-node';
