import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { formatTime, modeOf, resourceNamed, type Vpa } from '../api/index.ts';
import { MIB, readableAmount, type Resource } from '../units/index.ts';
import { loweredTo, mapBand, raisedTo, type Band, type Step } from './band.ts';
import { wholeAmount } from './buckets.ts';
import { estimateClassic } from './classic.ts';
import type { ContainerModel } from './container-model.ts';
import { maxAllowedOf, policyBound, type ContainerRules } from './container-rules.ts';
import { describeFloor } from './describe-floor.ts';
import { floorAt } from './oom-evidence.ts';
import { describeResizeCost } from './resize-cost.ts';

export interface ResourceEstimate extends Band {
  /** The target before `minAllowed` and `maxAllowed`. */
  uncappedTarget: number;
}

export interface DerivationContext {
  vpa: Vpa;
  nowMs: number;
  /** How many containers share the pod's floor. */
  floorShare: number;
  /** A size that the target may not go below, while history is known to be missing. */
  holdAt?: number;
}

/** From history to the figures in the status. Each step that changes them is added to `steps`, if given. */
export function deriveResource(
  container: ContainerModel,
  resource: Resource,
  context: DerivationContext,
  steps?: Step[],
): ResourceEstimate {
  const { rules } = container;
  const { floorShare, holdAt = 0, nowMs } = context;
  const { podMinimum } = rules.settings[resource];
  const floor = wholeAmount(podMinimum * (1 / floorShare));
  const oomFloor = resource === 'memory' ? floorAt(container.oom, nowMs) : undefined;
  const least = policyBound(resource, rules.policy?.minAllowed?.[resource]) ?? 0;
  const most = maxAllowedOf(rules, resource);

  const clamp = {
    least: Math.max(floor, oomFloor?.bytes ?? 0, least),
    most: most ?? Number.POSITIVE_INFINITY,
    minAllowed: least,
  };
  let band = estimate(container, resource, context, clamp, steps);
  const apply = (kind: Step['kind'], next: Band, text: () => string): void => {
    if (next !== band) steps?.push({ kind, text: text(), band: next });
    band = next;
  };
  const show = (amount: number): string => readableAmount(resource, amount);

  apply('floor', raisedTo(band, floor), () => {
    const shared = floorShare > 1 ? `, shared by ${floorShare} containers` : '';
    return `raised to the floor of ${show(podMinimum)} per pod${shared}`;
  });

  // The lower bound rises too, since that is what makes a pod due for an update.
  if (oomFloor) {
    const text = (): string =>
      `${describeFloor(oomFloor)}, until ${formatTime(oomFloor.untilMs)} unless usage renews it`;
    apply('oom', raisedTo(band, wholeAmount(oomFloor.bytes)), text);
  }

  if (holdAt > band.target) {
    const held = { ...raisedTo(band, holdAt), lower: band.lower };
    apply('hold', held, () => `held at ${show(holdAt)} until the history is loaded`);
  }

  const step = roundingStep(rules, resource);
  const roundUp = (amount: number): number => Math.ceil(amount / step) * step;
  if (step > 1) apply('rounding', mapBand(band, roundUp), () => `rounded up to a multiple of ${show(step)}`);
  const uncappedTarget = band.target;

  // The caps keep to the rounding where they leave room for it. The maximum beats everything.
  apply('minAllowed', raisedTo(band, roundUp(least)), () => `raised to minAllowed, ${show(least)}`);
  if (most !== undefined) {
    const roundedMost = Math.floor(most / step) * step;
    const cap = roundedMost >= Math.max(least, 1) ? roundedMost : most;
    apply('maxAllowed', loweredTo(band, cap), () => {
      const isOwn = policyBound(resource, rules.policy?.maxAllowed?.[resource]) !== undefined;
      return `lowered to ${isOwn ? 'maxAllowed' : `--container-recommendation-max-allowed-${resource}`}, ${show(most)}`;
    });
  }
  return { lower: band.lower, target: band.target, upper: band.upper, uncappedTarget };
}

function estimate(
  container: ContainerModel,
  resource: Resource,
  { vpa, nowMs }: DerivationContext,
  { least, most, minAllowed }: Record<'least' | 'most' | 'minAllowed', number>,
  steps?: Step[],
): Band {
  const { name, usage, strategy, restartsOnResize, restartsForMemoryOnly } = container;
  const { settings } = container.rules;
  const classic = estimateClassic(usage, resource, settings, steps);
  if (!strategy) return classic;
  const whyNot = whyPodsCannotGrow(vpa, resource);
  if (whyNot) {
    const text = `${strategy.name}: model classic leads, as ${whyNot}.`;
    steps?.push({ kind: 'strategy', text, band: classic });
    return classic;
  }
  const modelNowMs = nowMs * settings.timeScale;
  const restarts = restartsOnResize && (resource === 'memory' || !restartsForMemoryOnly);
  const isSetOnce = restarts || vpa.spec.targetRef?.kind === 'CronJob';
  const mode = isSetOnce && modeOf(vpa).startsWith('InPlace') ? 'Recreate' : modeOf(vpa);
  const classicSeenMs = usage.confidence(resource, settings) * settings[resource].confidenceIntervalMs;
  const context = {
    nowMs: modelNowMs,
    vpa,
    containerName: name,
    mode,
    whyNotInPlace: steps && mode !== modeOf(vpa) ? whyNotInPlace(container, vpa, modelNowMs) : undefined,
    settings,
    classic,
    classicSeenMs,
    least,
    most,
  };
  const own = strategy.state.estimate(resource, context);
  const held = own ? mapBand(own, wholeAmount) : classic;
  // A strategy looks no further than the caps, so `classic` tells how much they hide.
  const isCapped = classic.target > held.target ? held.target >= most : held.target <= minAllowed;
  const band = isCapped ? withTarget(held, classic.target) : held;
  const capNote = isCapped && own ? ' That is at a cap, so the uncapped target is that of classic.' : '';
  steps?.push({
    kind: 'strategy',
    text: `${strategy.name}: ${strategy.state.describe(resource, context)}${capNote}`,
    band,
  });
  return band;
}

function whyNotInPlace(container: ContainerModel, { spec }: Vpa, modelNowMs: number): string | undefined {
  const { resizeCost, resizeRefusedAtMs = 0 } = container;
  if (spec.targetRef?.kind === 'CronJob') return 'Here the target is a CronJob.';
  return resizeCost && describeResizeCost(resizeCost, resizeRefusedAtMs, modelNowMs);
}

/** A strategy's margins are thin because it can raise a request as soon as usage rises. */
function whyPodsCannotGrow(vpa: Vpa, resource: Resource): string | undefined {
  if (modeOf(vpa) === 'Initial') return 'a running pod never grows in mode Initial';
  if (vpa.metadata.annotations?.[UPDATER_ANNOTATIONS.changeWindow.key] !== undefined)
    return 'a pod cannot grow outside the change window';
  const letsGrow = vpa.spec.updatePolicy?.evictionRequirements?.every(
    ({ resources, changeRequirement }) =>
      changeRequirement === 'TargetHigherThanRequests' && resources.map(resourceNamed).includes(resource),
  );
  return letsGrow === false ? 'evictionRequirements can keep a pod from growing' : undefined;
}

function withTarget({ lower, upper }: Band, target: number): Band {
  return { lower: Math.min(lower, target), target, upper: Math.max(upper, target) };
}

function roundingStep({ settings, wholeCores }: ContainerRules, resource: Resource): number {
  const step = Math.max(1, settings[resource].roundTo);
  const unit = resource === 'cpu' ? (wholeCores ? 1000 : 1) : settings.humanizeMemory ? MIB : 1;
  return Math.ceil(step / unit) * unit;
}
