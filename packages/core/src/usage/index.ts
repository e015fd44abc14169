export * from './inheritance.ts';
export * from './simulated-usage.ts';
