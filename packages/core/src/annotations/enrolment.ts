import type { AnnotationTable } from './annotation-info.ts';

export const ENROLMENT_ANNOTATIONS = {} satisfies AnnotationTable;
