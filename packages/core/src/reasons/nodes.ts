import type { ReasonTable } from './reason-info.ts';

export const NODES_REASONS = {} satisfies ReasonTable;
