export * from './canary.ts';
export { CANARY_PREFIX, type CanaryRequest } from './probes.ts';
export * from './registration.ts';
export * from './shared-canary.ts';
