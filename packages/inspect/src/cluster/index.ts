export * from './names.ts';
export * from './watching.ts';
export * from './usage-gauge.ts';
