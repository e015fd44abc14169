export { boostAnnotation, type BoostSettings } from './admission-boost.ts';
export * from './sizing-sources.ts';
