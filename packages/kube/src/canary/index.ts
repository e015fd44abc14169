export * from './canary.ts';
export * from './registration.ts';
