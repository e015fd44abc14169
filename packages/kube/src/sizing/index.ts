export * from './sizing-sources.ts';
