export * from './explain.ts';
export * from './read.ts';
export * from './text.ts';
