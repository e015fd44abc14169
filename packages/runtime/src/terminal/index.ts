export * from './print.ts';
export * from './table.ts';
export * from './text.ts';
