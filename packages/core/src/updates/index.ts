export * from './conditions.ts';
export { describeChanges } from './changes.ts';
export * from './in-flight.ts';
export * from './plan.ts';
export { allowedDisruptions } from './replica-group.ts';
export * from './settings.ts';
export type * from './snapshot.ts';
export * from './verdict.ts';
