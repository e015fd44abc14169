export * from './frames.ts';
export * from './play.ts';
export * from './set-usage.ts';
export { unitDoubts } from '@snug/core/units';
