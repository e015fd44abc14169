export type * from './config.ts';
export * from './start.ts';
