export type { Cause } from './findings.ts';
export * from './validate-vpa.ts';
