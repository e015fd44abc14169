export { kwokFile } from './configuration.ts';
export type { ClusterShape, Component, ComponentFlags } from './configuration.ts';
export * from './kwok-cluster.ts';
