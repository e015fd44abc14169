import type { AnnotationTable } from './annotation-info.ts';

export const STRATEGY_ANNOTATIONS = {} satisfies AnnotationTable;
