export * from './confidence.ts';
export * from './formats.ts';
export * from './gate.ts';
export * from './prices.ts';
export * from './report.ts';
export * from './row.ts';
