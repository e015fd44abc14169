export * from './errors.ts';
export * from './heap.ts';
export * from './listen.ts';
export * from './logger.ts';
export * from './package-root.ts';
export * from './shutdown.ts';
export * from './timers.ts';
export * from './token-bucket.ts';
