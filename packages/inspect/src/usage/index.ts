export * from './frames.ts';
export * from './play.ts';
export * from './set-usage.ts';
