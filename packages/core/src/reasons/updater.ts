import type { ReasonTable } from './reason-info.ts';

export const UPDATER_REASONS = {} satisfies ReasonTable;
