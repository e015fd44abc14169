export { BOOST_ANNOTATION_PREFIX, boostedContainers, boostEndMs, withoutBoost } from './boost.ts';
export { capsBeforeBoost } from './boost-caps.ts';
export { chargeOn, largestChargeOn } from './charge.ts';
export type * from './context.ts';
export { describeCap } from './describe.ts';
export { withDefaults } from './limit-ranges.ts';
export {
  contestedCount,
  contestedQuota,
  limitsCompute,
  limitsCount,
  withUseAtMost,
  quotaRefusal,
  restartRefusal,
  linesShortOfGrowth,
  shortLinesFor,
} from './quota.ts';
export { placesOf, withResources, type Place } from './places.ts';
export { QuotaTally } from './quota-tally.ts';
export {
  annotationsAfterResize,
  boostAnnotations,
  formatSizingRecord,
  holds,
  OBSERVED_CONTAINERS_ANNOTATION,
  lateInjectionIn,
  observedContainers,
  overwrittenContainers,
  readSizingRecord,
  SIZING_RECORD_ANNOTATION,
  type SizingRecord,
} from './record.ts';
export { wasFilledIn } from './pod-resources.ts';
export { submittedAgain } from './resubmitted.ts';
export type * from './result.ts';
export { claimAmong, claimOfOneMore, type Growth } from './shared-growth.ts';
export { LONGEST_AWAITED_GRACE_SECONDS } from './vacated-room.ts';
export { SIDES } from './value.ts';
export { sizePod } from './size-pod.ts';
export { sizingProblems } from './settings.ts';
