import type { AnnotationTable } from './annotation-info.ts';

export const UPDATER_ANNOTATIONS = {} satisfies AnnotationTable;
