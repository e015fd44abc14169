export * from './candidates.ts';
export * from './keeper.ts';
