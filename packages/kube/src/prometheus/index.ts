export { TooLargeError, TooSlowError } from './answer.ts';
export * from './client.ts';
export * from './lacking.ts';
export { mixIn } from './mixed-clusters.ts';
export * from './pod-names.ts';
export * from './usage-history.ts';
export { CADVISOR_SCHEMA, parseLabelFilter, type UsageSchema } from './usage-queries.ts';
