export * from './client.ts';
export * from './pod-names.ts';
export * from './usage-history.ts';
