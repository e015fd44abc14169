import { NODES_REASONS } from './nodes.ts';
import { RECOMMENDER_REASONS } from './recommender.ts';
import { SIZING_REASONS } from './sizing.ts';
import { UPDATER_REASONS } from './updater.ts';

export type * from './reason-info.ts';
export { needsPerson } from './updater.ts';
export { NODES_REASONS, RECOMMENDER_REASONS, SIZING_REASONS, UPDATER_REASONS };

/** The one list behind conditions, events, metrics, `snug explain`, the dashboard and the manual. */
export const REASONS = { ...RECOMMENDER_REASONS, ...SIZING_REASONS, ...UPDATER_REASONS, ...NODES_REASONS };

export type Reason = keyof typeof REASONS;
export type RecommenderReason = keyof typeof RECOMMENDER_REASONS;
export type SizingReason = keyof typeof SIZING_REASONS;
export type UpdaterReason = keyof typeof UPDATER_REASONS;
export type NodesReason = keyof typeof NODES_REASONS;
