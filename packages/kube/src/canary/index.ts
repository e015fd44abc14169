export * from './canary.ts';
export type { CanaryRequest } from './probes.ts';
export * from './registration.ts';
export * from './shared-canary.ts';
