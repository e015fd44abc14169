import type { ReasonTable } from './reason-info.ts';

export const RECOMMENDER_REASONS = {} satisfies ReasonTable;
