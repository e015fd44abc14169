import type { AnnotationTable } from './annotation-info.ts';

export const ADMISSION_ANNOTATIONS = {} satisfies AnnotationTable;
