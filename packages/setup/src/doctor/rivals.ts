import { keyOf, parseTime, type KubeObject, type ObjectMeta, type VpaCheckpoint } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { API, EVENT_REPEAT_MS, isLive, type KubeClient, type Lease } from '@snug/kube';
import { WEBHOOK_NAME, type Registration } from '@snug/kube/canary';
import { someOf } from '@snug/runtime/terminal';
import { flagValue, isSwitchedOn, labelOf, type InstalledProcess, type Role } from '../processes.ts';
import { isWrittenByUs, writesOf } from '../writers.ts';
import { recommenderOf } from './activity.ts';
import { orElse, problem, type Finding } from './finding.ts';
import { isStuckOnFakeNodes } from './pods.ts';
import { noneIfForbidden, type Check, type Survey } from './survey.ts';

const RECENT_MS = 5 * MINUTE_MS;
// An event is repeated for as long as its cause lasts.
const REPEATED_WITHIN_MS = EVENT_REPEAT_MS + 2 * MINUTE_MS;
const CURE =
  "Stop one of them. To compare the two, run Snug's updater with --dry-run and give its recommender another name.";

export const checkRivals: Check = async (survey) => {
  const [processes, census] = await Promise.all([survey.processes(), survey.nodes()]);
  const deployed = judgeDeployments(processes.filter((process) => !isStuckOnFakeNodes(process, census)));
  const unseen =
    deployed.length > 0 ? [] : [judgeCheckpoints(survey), judgeOverwrites(survey), judgeEvictions(survey)];
  const findings = [...deployed, ...(await Promise.all([...unseen, judgeRegistrations(survey)])).flat()];
  return orElse(findings, 'No second autoscaler was found.');
};

/** Two Deployments clash when they do the same job, and no namespace flag keeps them apart. */
export function judgeDeployments(processes: InstalledProcess[]): Finding[] {
  const acting = processes.filter((process) => process.role !== 'redis' && !isSwitchedOn(process, 'dry-run'));
  return acting.flatMap((first, index) =>
    acting
      .slice(index + 1)
      .filter(
        (second) =>
          jobOf(first) === jobOf(second) && !leavesAlone(first, second) && !leavesAlone(second, first),
      )
      .map((second) => problem(`${nameOf(first)} and ${nameOf(second)} both act as ${jobOf(first)}.`, CURE)),
  );
}

function jobOf(process: InstalledProcess): string {
  if (process.role !== 'recommender') return process.role;
  return `the recommender named ${flagValue(process, 'recommender-name') ?? 'default'}`;
}

function leavesAlone(process: InstalledProcess, other: InstalledProcess): boolean {
  const [own, theirs] = [process, other].map((each) => flagValue(each, 'vpa-object-namespace'));
  if (!theirs) return false;
  return own
    ? own !== theirs
    : !!flagValue(process, 'ignored-vpa-object-namespaces')?.split(',').includes(theirs);
}

function nameOf(process: InstalledProcess): string {
  return `${labelOf(process)} (${process.maker})`;
}

// An autoscaler may run out of sight, as a cloud's own does. These find it by what it writes.

/** By checkpoints, since Snug writes over a foreign status at once, which erases its writer's name. */
async function judgeCheckpoints({ kube, vpas, leaseOf, nowMs }: Survey): Promise<Finding[]> {
  const isForeign = writtenBeside(await leaseOf('recommender'), 'recommender', nowMs);
  const served = new Set((await vpas())?.filter((vpa) => recommenderOf(vpa) === 'default').map(keyOf));
  if (!isForeign || served.size === 0) return [];
  const contested = new Set<string>();
  for await (const { items } of kube.pages<VpaCheckpoint>(API.checkpoints)) {
    const keys = items
      .filter(isForeign)
      .map(({ metadata, spec }) => `${metadata.namespace}/${spec?.vpaObjectName}`);
    for (const key of keys) if (served.has(key)) contested.add(key);
  }
  return contested.size > 0
    ? [problem(`Another recommender also works on ${someOf([...contested])}.`, CURE)]
    : [];
}

/** A second recommender of Snug's writes under the same name, so only the first can tell. */
async function judgeOverwrites({ kube, nowMs }: Survey): Promise<Finding[]> {
  const subjects = await subjectsOfEvents(kube, 'TargetsOverwritten', (event) =>
    writesOf(event).some(({ atMs }) => atMs > nowMs - REPEATED_WITHIN_MS),
  ).catch(noneIfForbidden);
  return subjects.length > 0
    ? [
        problem(
          `In the last ${REPEATED_WITHIN_MS / MINUTE_MS} minutes, another recommender overwrote the targets of ${someOf(subjects)}.`,
          CURE,
        ),
      ]
    : [];
}

async function subjectsOfEvents(
  kube: KubeClient,
  reason: string,
  test: (event: KubeObject) => boolean,
): Promise<string[]> {
  const query = { fieldSelector: `reason=${reason}` };
  const events = await kube.list<KubeObject & { involvedObject: ObjectMeta }>(API.events, undefined, {
    query,
  });
  return [...new Set(events.filter(test).map(({ involvedObject }) => keyOf({ metadata: involvedObject })))];
}

async function judgeEvictions({ kube, leaseOf, nowMs }: Survey): Promise<Finding[]> {
  const isForeign = writtenBeside(await leaseOf('updater'), 'updater', nowMs);
  if (!isForeign) return [];
  const pods = await subjectsOfEvents(kube, 'EvictedByVPA', isForeign);
  return pods.length > 0 ? [problem(`Another updater has just evicted ${someOf(pods)}.`, CURE)] : [];
}

/** Tells what another program in this role wrote lately, while Snug held the Lease. Undefined if Snug does not. */
function writtenBeside(
  lease: Lease | undefined,
  role: Role,
  nowMs: number,
): ((object: KubeObject) => boolean) | undefined {
  if (!isLive(lease, nowMs) || !isWrittenByUs(lease)) return undefined;
  const sinceMs = Math.max(nowMs - RECENT_MS, parseTime(lease.spec?.acquireTime) ?? 0);
  return (object) => writesOf(object).some(({ manager, atMs }) => manager.endsWith(role) && atMs > sinceMs);
}

async function judgeRegistrations({ kube }: Survey): Promise<Finding[]> {
  const names = (await kube.list<Registration>(API.mutatingWebhooks))
    .filter(({ webhooks }) => webhooks?.some(({ name }) => name === WEBHOOK_NAME))
    .map(keyOf);
  if (names.length < 2) return [];
  return [
    problem(
      `Several registrations send pods to an autoscaler: ${names.join(', ')}.`,
      'Remove the one left by an earlier installation, with `kubectl delete mutatingwebhookconfiguration`.',
    ),
  ];
}
