import type { ReasonTable } from './reason-info.ts';

export const SIZING_REASONS = {} satisfies ReasonTable;
