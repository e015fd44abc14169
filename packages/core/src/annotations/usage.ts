import type { AnnotationTable } from './annotation-info.ts';

export const USAGE_ANNOTATIONS = {} satisfies AnnotationTable;
