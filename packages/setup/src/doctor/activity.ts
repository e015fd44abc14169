// The recommender and the updater are judged by what they leave in the cluster, since they may run anywhere.
import { isConditionTrue, keyOf, modeOf, parseTime, vpaCondition, type Vpa } from '@snug/core/api';
import { needsPerson } from '@snug/core/reasons';
import { MINUTE_MS, readableDuration } from '@snug/core/units';
import { isLive, leaseSilenceMs, type Lease } from '@snug/kube';
import { someOf } from '@snug/runtime/terminal';
import { note, ok, orElse, problem, type Finding } from './finding.ts';
import { judgeShards } from './shards.ts';
import { onlyRecommends, type Check } from './survey.ts';

// Upstream's recommender, which may be the one in use, takes a minute over a new VPA.
const GRACE_MS = 2 * MINUTE_MS;

export interface Traces {
  vpas: Vpa[];
  lease: Lease | undefined;
  shardLeases?: Lease[];
  nowMs: number;
}

export const checkRecommender: Check = async ({ vpas, leaseOf, shardLeases, nowMs }) =>
  judgeRecommender({
    vpas: (await vpas()) ?? [],
    lease: await leaseOf('recommender'),
    shardLeases: await shardLeases(),
    nowMs,
  });

export const checkUpdater: Check = async (survey) => {
  const { vpas, leaseOf, processes, nowMs } = survey;
  if (await onlyRecommends(survey)) return [ok('None is installed, and no VPA needs one.')];
  const updaters = (await processes()).filter(({ role }) => role === 'updater');
  if (updaters.length > 0 && updaters.every(({ maker }) => maker === 'upstream')) {
    return [ok("Upstream's is installed, which gives no account of itself.")];
  }
  return judgeUpdater({ vpas: (await vpas()) ?? [], lease: await leaseOf('updater'), nowMs });
};

export function judgeRecommender(traces: Traces): Finding[] {
  const { vpas, nowMs } = traces;
  const unserved = vpas.filter((vpa) => !vpaCondition(vpa, 'RecommendationProvided'));
  const findings = [...new Set(unserved.map(recommenderOf))].map((name) => {
    const flag = name === 'default' ? '' : ` --recommender-name=${name}`;
    const waiting = unserved.filter((vpa) => recommenderOf(vpa) === name);
    return notLookedAt(waiting, 'recommender', flag, nowMs);
  });
  findings.push(...judgeShards(traces.shardLeases ?? [], nowMs));
  const unsupported = vpas.filter((vpa) => isConditionTrue(vpa, 'ConfigUnsupported')).map(keyOf);
  if (unsupported.length > 0) {
    findings.push(
      problem(`It cannot work on ${someOf(unsupported)}.`, '`snug explain` gives the cause for each.'),
    );
  }
  // A workload that has been idle for long has no history to find.
  const held = vpas
    .filter((vpa) => isConditionTrue(vpa, 'FetchingHistory') && !isConditionTrue(vpa, 'NoPodsMatched'))
    .map(keyOf);
  if (held.length > 0) {
    const message = `It lacks history from Prometheus for ${someOf(held)}, so nothing shrinks there.`;
    findings.push(problem(message, 'The condition FetchingHistory and its log give the cause.'));
  }
  const blind = vpas
    .filter((vpa) => isConditionTrue(vpa, 'UsageUnavailable'))
    // That is the workload's trouble, and not the installation's.
    .filter((vpa) => vpaCondition(vpa, 'UsageUnavailable')?.reason !== 'NoPodReady')
    .map(keyOf);
  if (blind.length > 0)
    findings.push(
      problem(`It lacks usage for ${someOf(blind)}.`, 'The condition UsageUnavailable gives the cause.'),
    );
  const provided = vpas.filter((vpa) => isConditionTrue(vpa, 'RecommendationProvided'));
  const summary = `VPAs with a recommendation: ${provided.length} of ${vpas.length}.`;
  return [...orElse([...judgeLease('recommender', traces), ...findings], summary), ...misconfigured(vpas)];
}

/** Notes only: the fault is in the VPA. */
function misconfigured(vpas: Vpa[]): Finding[] {
  const keepsKills = (vpa: Vpa): boolean =>
    isConditionTrue(vpa, 'OutOfMemory') &&
    ['MaxAllowedCausesOOM', 'OOMLimitNotManaged'].includes(vpaCondition(vpa, 'OutOfMemory')?.reason ?? '');
  const noteOf = (
    found: Vpa[],
    say: (names: string) => string,
    cure = '`snug explain` gives the cause for each.',
  ): Finding[] => (found.length > 0 ? [note(say(someOf(found.map(keyOf))), cure)] : []);
  // A note, since nothing says how long ago the spec changed.
  const unseen = vpas.filter(
    ({ metadata, status }) => (status?.observedGeneration ?? Infinity) < (metadata.generation ?? 0),
  );
  return [
    ...noteOf(
      unseen,
      (names) => `No recommender has looked at ${names} since its spec changed.`,
      'If that lasts, check that the recommender in its spec.recommenders is running.',
    ),
    ...noteOf(vpas.filter(keepsKills), (names) => `A policy keeps OOM kills from being cured in ${names}.`),
    ...noteOf(
      vpas.filter((vpa) => isConditionTrue(vpa, 'ConfigIgnored')),
      (names) => `A setting is ignored in ${names}.`,
    ),
  ];
}

export function judgeUpdater(traces: Traces): Finding[] {
  const findings = judgeLease('updater', traces);
  const unseen = traces.vpas.filter(
    (vpa) => !vpaCondition(vpa, 'Settled') && !['Off', 'Initial'].includes(modeOf(vpa)),
  );
  if (unseen.length > 0) findings.push(notLookedAt(unseen, 'updater', '', traces.nowMs));
  const settled = traces.vpas.filter((vpa) => isConditionTrue(vpa, 'Settled'));
  const hint =
    settled.length < traces.vpas.length ? ' `kubectl get vpa -A -o wide` says what the others wait for.' : '';
  const summary = `VPAs with nothing left to do: ${settled.length} of ${traces.vpas.length}.${hint}`;
  return [...orElse(findings, summary), ...heldBack(traces.vpas)];
}

/** Notes only: the installation is sound, and the obstacle is the workload's own. */
function heldBack(vpas: Vpa[]): Finding[] {
  const held = vpas.flatMap((vpa) => {
    const settled = vpaCondition(vpa, 'Settled');
    return settled && needsPerson(settled) ? [{ key: keyOf(vpa), reason: settled.reason }] : [];
  });
  return [...new Set(held.map(({ reason }) => reason))].map((reason) => {
    const keys = held.filter((each) => each.reason === reason).map(({ key }) => key);
    return note(
      `${reason} holds back ${someOf(keys)}.`,
      '`snug explain` gives the cause and the cure for each.',
    );
  });
}

function judgeLease(role: string, { lease, nowMs }: Traces): Finding[] {
  if (lease === undefined) return [];
  const [name, silence] = [keyOf(lease), readableDuration(Math.max(0, leaseSilenceMs(lease, nowMs)))];
  if (isLive(lease, nowMs)) return [];
  return [
    problem(
      `It has stopped: nobody holds the Lease ${name}, last renewed ${silence} ago.`,
      `Scale up its Deployment, or start \`snug ${role}\`, or all with \`snug up\`. If it now runs without that Lease, delete it.`,
    ),
  ];
}

function notLookedAt(vpas: Vpa[], role: string, flag: string, nowMs: number): Finding {
  const isOverdue = vpas.some(
    ({ metadata }) => nowMs - (parseTime(metadata.creationTimestamp) ?? 0) > GRACE_MS,
  );
  return (isOverdue ? problem : note)(
    `No ${role} has looked at ${someOf(vpas.map(keyOf))}${isOverdue ? '' : ' yet'}.`,
    `Start \`snug ${role}${flag}\`, or check its namespace flags.${flag && ' For the default recommender, remove spec.recommenders.'}`,
  );
}

export function recommenderOf({ spec }: Vpa): string {
  return spec.recommenders?.[0]?.name || 'default';
}
