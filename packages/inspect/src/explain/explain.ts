import {
  currentResources,
  formatTime,
  managedContainers,
  modeOf,
  namespaceOf,
  vpaCondition,
  type ContainerRecommendation,
  type Pod,
  type UpdateMode,
  type Vpa,
  type VpaCheckpoint,
} from '@snug/core/api';
import { targetOf } from '@snug/core/estimation';
import { REASONS, type ReasonTable } from '@snug/core/reasons';
import { sizePod, type PodSizing } from '@snug/core/sizing';
import { amountsOf, readableAmounts, type Amounts } from '@snug/core/units';
import { describeChanges, type Verdict } from '@snug/core/updates';
import { readSimulatedUsage } from '@snug/core/usage';
import type { Explanation, Finding, PodExplanation } from '../explanation/index.ts';
import { explainContainer } from './containers.ts';
import { attendanceNotes, foreseenVerdicts, type UpdaterFacts } from './updater-view.ts';

export interface VpaFacts extends UpdaterFacts {
  checkpoints: readonly VpaCheckpoint[];
  usageOf: (pod: Pod, container: string) => Amounts | undefined;
  notes: readonly string[];
}

export function explainVpa(facts: VpaFacts, nowMs: number): Explanation {
  const { snapshot, settings, checkpoints, usageOf } = facts;
  const { vpa } = snapshot;
  const verdicts = foreseenVerdicts(facts, nowMs);
  // Mode Off sizes no pod, but its users want to know what switching it on would give.
  const active = modeOf(vpa) === 'Off' ? inMode(vpa, 'Recreate') : vpa;
  const sizings = verdicts.map(({ pod, sizing }) => {
    const context = (): Parameters<typeof sizePod>[2] =>
      snapshot.sizingContextOf?.(pod) ?? { gates: settings.gates };
    return sizing ?? sizePod(pod, active, context(), { kind: 'replacement' });
  });

  const containers = (vpa.status?.recommendation?.containerRecommendations ?? []).map((recommendation) => {
    const name = recommendation.containerName;
    const containerFacts = {
      recommendation,
      checkpoint: checkpoints.find(({ spec }) => spec?.containerName === name),
      usage: verdicts.flatMap(({ pod }) => usageOf(pod, name) ?? []),
      sizing: sizings.flatMap((sizing) => sizing.containers).find((sized) => sized.name === name),
      inOtherMode: facts.actual && vpa,
    };
    return explainContainer(facts.actual ?? vpa, containerFacts, nowMs);
  });

  return {
    version: 1,
    namespace: namespaceOf(vpa),
    name: vpa.metadata.name,
    target: targetOf(vpa),
    mode: modeOf(vpa),
    conditions: (vpa.status?.conditions ?? []).map(({ type, status, reason = '', message = '' }) => ({
      type,
      status,
      ...finding(reason, message),
    })),
    containers,
    pods: verdicts.map((verdict, index) => explainPod(verdict, sizings[index], facts)),
    notes: [
      ...facts.notes,
      ...(snapshot.overruledBy ? [`VPA ${snapshot.overruledBy} targets the same pods, and wins.`] : []),
      ...usageNotes(snapshot.pods),
      ...nodeGroupNotes(vpa),
      ...attendanceNotes(facts, verdicts),
    ],
  };
}

/** For when no published flags were found, though an updater may be at work. */
export function assumedFlagsNotes(vpa: Vpa, ownNamespace: string): string[] {
  const note = `The updater's flags could not be read in ${ownNamespace}, so its defaults are assumed. Set NAMESPACE to where Snug runs.`;
  return vpaCondition(vpa, 'Settled') ? [note] : [];
}

export function inMode(vpa: Vpa, updateMode: UpdateMode): Vpa {
  return { ...vpa, spec: { ...vpa.spec, updatePolicy: { ...vpa.spec.updatePolicy, updateMode } } };
}

function explainPod(
  verdict: Verdict,
  sizing: PodSizing | undefined,
  { snapshot, settings }: VpaFacts,
): PodExplanation {
  const { pod, kind, reason, untilMs } = verdict;
  return {
    name: pod.metadata.name,
    verdict: kind,
    ...finding(reason, messageOf(verdict)),
    ...(untilMs !== undefined && { until: formatTime(untilMs) }),
    containers: managedContainers(pod.spec, snapshot.vpa, settings.gates).map((container) => ({
      name: container.name,
      request: amountsOf(currentResources(pod, container).requests),
      target: sizing?.containers.find(({ name }) => name === container.name)?.target ?? {},
    })),
  };
}

/** An action's message is often just its changes, and the requests among those are shown beside it. */
function messageOf({ reason, message, changes }: Verdict): string {
  if (message !== describeChanges(changes)) return message;
  const limits = describeChanges(changes.filter((change) => change.of === 'limit'));
  return REASONS[reason].meaning + (limits && ` Also ${limits}.`);
}

function usageNotes(pods: readonly Pod[]): string[] {
  const problems = new Set(pods.flatMap(({ metadata }) => readSimulatedUsage(metadata.annotations).problems));
  return [...problems].map(
    (problem) => `A pod's annotation gives no usage. ${problem}${problem.endsWith('?') ? '' : '.'}`,
  );
}

function nodeGroupNotes({ status }: Vpa): string[] {
  if (!status?.nodeGroups) return [];
  return [
    `This VPA is sized by the node label ${status.nodeGroups.label}. The steps are those for all nodes together; ` +
      "each pod's own figures are those of its node's group. A group with less than a day of usage is held at its earlier size.",
    ...(status.nodeGroups.groups ?? []).map(
      ({ value, containerRecommendations }) =>
        `Targets in group ${JSON.stringify(value)}: ${(containerRecommendations ?? []).map(describeTarget).join('; ')}.`,
    ),
  ];
}

function describeTarget({ containerName, target }: ContainerRecommendation): string {
  return `${containerName} ${readableAmounts(amountsOf(target))}`;
}

function finding(reason: string, message: string): Finding {
  const info = Object.hasOwn(REASONS, reason) ? (REASONS as ReasonTable)[reason] : undefined;
  const cure = info?.cure?.replaceAll('`', '') === message ? undefined : info?.cure;
  return { reason, message: message || (info?.meaning ?? ''), ...(cure && { cure }) };
}
