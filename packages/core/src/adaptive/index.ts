export * from './choice.ts';
export * from './strategy.ts';
