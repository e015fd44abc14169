export * from './amount.ts';
export * from './duration.ts';
export * from './quantity.ts';
export * from './unit-doubts.ts';
