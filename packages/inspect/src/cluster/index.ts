export * from './names.ts';
export * from './namespace.ts';
export * from './watching.ts';
export * from './usage-gauge.ts';
