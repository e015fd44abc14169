export * from './enrol.ts';
export * from './text.ts';
