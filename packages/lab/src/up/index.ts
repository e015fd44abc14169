export * from './hand-over.ts';
export * from './up.ts';
export type { UpContext } from './target.ts';
