export * from './child.ts';
export * from './clean-up.ts';
export * from './ports.ts';
export * from './run.ts';
export * from './wait.ts';
