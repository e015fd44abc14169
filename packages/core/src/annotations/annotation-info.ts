export interface AnnotationInfo {
  /** The full key; `<container>` stands for a container's name. */
  key: string;
  on: 'VPA' | 'Pod' | 'Checkpoint' | 'Namespace' | 'Node' | 'Workload' | 'Lease';
  /** Set when it is a label, and not an annotation. */
  isLabel?: true;
  writtenBy: 'user' | 'Snug';
  example: string;
  meaning: string;
}

export type AnnotationTable = Record<string, AnnotationInfo>;
