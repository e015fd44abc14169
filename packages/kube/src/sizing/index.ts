export { boostAnnotation, type AdmissionLease, type BoostSettings } from './admission-boost.ts';
export * from './sizing-sources.ts';
