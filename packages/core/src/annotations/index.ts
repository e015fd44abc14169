export type * from './annotation-info.ts';
export * from './admission.ts';
export * from './enrolment.ts';
export * from './nodes.ts';
export * from './recommender.ts';
export * from './strategy.ts';
export * from './updater.ts';
export * from './usage.ts';
