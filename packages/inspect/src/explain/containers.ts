import { STRATEGIES } from '@snug/core/adaptive';
import {
  modeOf,
  vpaCondition,
  type ContainerRecommendation,
  type Vpa,
  type VpaCheckpoint,
} from '@snug/core/api';
import {
  DEFAULT_SETTINGS,
  explainCheckpoint,
  parseCheckpoint,
  rulesFor,
  type ContainerDerivation,
  type EstimationSettings,
  type ResourceDerivation,
  type StepKind,
} from '@snug/core/estimation';
import { describeCap, type ContainerSizing } from '@snug/core/sizing';
import {
  amountsOf,
  HOUR_MS,
  readableAmount,
  readableDuration,
  RESOURCES,
  type Amounts,
  type Resource,
} from '@snug/core/units';
import type { ContainerExplanation, ResourceExplanation, Step } from '../explanation/index.ts';
import { histogramOf } from './histogram.ts';

export interface ContainerFacts {
  recommendation: ContainerRecommendation;
  checkpoint?: VpaCheckpoint;
  /** One for each pod that has a reading. */
  usage: readonly Amounts[];
  /** What a pod would get. Absent when there is no pod to size. */
  sizing?: ContainerSizing;
  /** The VPA as it would be after a switch. */
  inOtherMode?: Vpa;
}

interface KnownHistory {
  derivation: ContainerDerivation;
  settings: EstimationSettings;
  /** How long ago its last sample was, where that is too long for a checkpoint that is kept up. */
  staleMs?: number;
}

type History = KnownHistory | { problem: string };

const STALE_AFTER_MS = 2 * HOUR_MS;
const LABELS: Partial<Record<StepKind, string>> = { usage: 'percentile', oom: 'OOM kill' };

export function explainContainer(vpa: Vpa, facts: ContainerFacts, nowMs: number): ContainerExplanation {
  const history = historyOf(vpa, facts.checkpoint, nowMs);
  const isHeld = vpaCondition(vpa, 'LowConfidence')?.reason === 'HistoryInterrupted';
  const resources = RESOURCES.flatMap((resource) => explainResource(resource, facts, history, isHeld) ?? []);
  if (facts.inOtherMode) {
    const afterSwitch = historyOf(facts.inOtherMode, facts.checkpoint, nowMs);
    for (const { resource, notes } of resources) {
      const [now, then] = [history, afterSwitch].map((each) => targetIn(each, resource));
      if (then === undefined || then === now) continue;
      notes.push(
        `Mode ${modeOf(facts.inOtherMode)} would move the ${resource === 'cpu' ? 'CPU' : resource} target to ${readableAmount(resource, then)}. The verdicts still use the status.`,
      );
    }
  }
  return {
    name: facts.recommendation.containerName,
    history: 'problem' in history ? history.problem : describeHistory(history),
    resources,
  };
}

function targetIn(history: History, resource: Resource): number | undefined {
  if ('problem' in history) return undefined;
  return history.derivation.resources.find((each) => each.resource === resource)?.result.target;
}

function causeOfMismatch({ derivation, staleMs }: KnownHistory, isHeld: boolean): string {
  if (isHeld) return 'the history was interrupted, so the target does not fall for a day';
  if (staleMs) return 'the checkpoint is old, and with --storage=prometheus it is never written again';
  return derivation.knowsSettings
    ? 'one of the two is about to be written again, unless `snug doctor` finds a second recommender'
    : 'the recommender that wrote it has other flags, or history that it has not saved';
}

function explainResource(
  resource: Resource,
  facts: ContainerFacts,
  history: History,
  isHeld: boolean,
): ResourceExplanation | undefined {
  const { recommendation, usage, sizing } = facts;
  const amount = amountsOf(recommendation.target)[resource];
  if (amount === undefined) return undefined;
  const known = 'derivation' in history ? history : undefined;
  const derived = known?.derivation.resources.find((each) => each.resource === resource);
  const inStatus: Step = {
    label: 'recommended',
    amount,
    lowerBound: amountsOf(recommendation.lowerBound)[resource],
    upperBound: amountsOf(recommendation.upperBound)[resource],
    detail: "in the VPA's status",
  };
  const notes = [];
  if (known && derived && derived.result.target !== amount) {
    notes.push(
      `The checkpoint gives ${readableAmount(resource, derived.result.target)} and the status does not: ${causeOfMismatch(known, isHeld)}.`,
    );
  }
  return {
    resource,
    steps: [
      ...usageSteps(usage.flatMap((reading) => reading[resource] ?? [])),
      ...(derived
        ? derivedSteps(derived)
        : uncappedSteps(amountsOf(recommendation.uncappedTarget)[resource], amount)),
      inStatus,
      ...(sizing ? capSteps(resource, sizing) : []),
    ],
    notes,
    histogram: derived && known && histogramOf(derived, known.settings[resource]),
  };
}

function usageSteps(readings: number[]): Step[] {
  if (readings.length === 0) return [];
  const detail = readings.length === 1 ? 'now' : `now, in the busiest of ${readings.length} pods`;
  return [{ label: 'usage', amount: Math.max(...readings), detail }];
}

function derivedSteps({ steps }: ResourceDerivation): Step[] {
  const rows = steps.map(({ kind, text, band }) => ({
    label: LABELS[kind] ?? kind,
    amount: band.target,
    lowerBound: band.lower,
    upperBound: band.upper,
    detail: text,
  }));
  // Where another strategy decides, the steps before it are no part of the result.
  const at = steps.findIndex(({ kind }) => kind === 'strategy');
  const classic = rows[at - 1];
  if (!classic || classic.amount === rows[at]?.amount) return rows;
  return [
    { ...classic, label: 'classic', detail: 'what the default strategy would give' },
    ...rows.slice(at),
  ];
}

function uncappedSteps(uncapped: number | undefined, target: number): Step[] {
  if (uncapped === undefined || uncapped === target) return [];
  return [
    {
      label: 'uncapped',
      amount: uncapped,
      detail: `before ${uncapped > target ? 'maxAllowed' : 'minAllowed'}`,
    },
  ];
}

/** The caps that depend on the pod and its surroundings, which the status leaves out. */
function capSteps(resource: Resource, sizing: ContainerSizing): Step[] {
  let amount = sizing.recommended[resource] ?? 0;
  const steps = sizing.caps
    .filter((cap) => cap.resource === resource)
    .map((cap): Step => {
      if (cap.of === 'request') amount = cap.to;
      return { label: cap.reason, amount, detail: describeCap(cap) };
    });
  const target = sizing.target[resource];
  if (steps.length === 0 || target === undefined) return steps;
  const { lowerBound, upperBound } = sizing;
  const detail = 'what a pod settles on';
  return [
    ...steps,
    {
      label: 'request',
      amount: target,
      lowerBound: lowerBound[resource],
      upperBound: upperBound[resource],
      detail,
    },
  ];
}

function historyOf(vpa: Vpa, checkpoint: VpaCheckpoint | undefined, nowMs: number): History {
  if (!checkpoint) return { problem: 'no checkpoint, so the steps before the status are unknown' };
  try {
    const derivation = explainCheckpoint(vpa, checkpoint, nowMs, STRATEGIES);
    const flags = parseCheckpoint(checkpoint).state?.settings ?? DEFAULT_SETTINGS;
    const ageMs = nowMs - (derivation.lastSampleMs ?? nowMs);
    const staleMs = ageMs > STALE_AFTER_MS ? Math.round(ageMs / HOUR_MS) * HOUR_MS : undefined;
    return { derivation, settings: rulesFor(vpa, derivation.containerName, flags).settings, staleMs };
  } catch (error) {
    return { problem: `checkpoint ${checkpoint.metadata.name} cannot be used: ${(error as Error).message}` };
  }
}

function describeHistory({ derivation, staleMs }: KnownHistory): string {
  const { strategy, firstSampleMs = 0, lastSampleMs = 0, timeScale, knowsSettings } = derivation;
  const span = readableDuration(Math.round((lastSampleMs - firstSampleMs) * timeScale));
  return [
    `${strategy} strategy`,
    `${span} of history`,
    ...(staleMs ? [`last sample ${readableDuration(staleMs)} ago`] : []),
    ...(timeScale === 1 ? [] : [`time scale ${timeScale}`]),
    ...(knowsSettings ? [] : ['default flags assumed']),
  ].join(', ');
}
