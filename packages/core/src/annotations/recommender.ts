import type { AnnotationTable } from './annotation-info.ts';

export const RECOMMENDER_ANNOTATIONS = {} satisfies AnnotationTable;
