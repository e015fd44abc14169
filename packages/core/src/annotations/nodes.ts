import type { AnnotationTable } from './annotation-info.ts';

export const NODES_ANNOTATIONS = {} satisfies AnnotationTable;
