import { keyOf, parseTime, type KubeObject } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { API, type Lease } from '@snug/kube';
import { WEBHOOK_NAME, type Registration } from '@snug/kube/canary';
import { isLive } from '../leases.ts';
import { flagValue, isSwitchedOn, labelOf, type InstalledProcess } from '../processes.ts';
import { isWrittenByUs, writesOf } from '../writers.ts';
import { recommenderOf } from './activity.ts';
import { orElse, problem, someOf, type Finding } from './finding.ts';
import { isStuckOnFakeNodes } from './pods.ts';
import type { Check, Survey } from './survey.ts';

const RECENT_MS = 5 * MINUTE_MS;
const CURE =
  "Stop one of them. To compare the two, run Snug's updater with --dry-run and give its recommender another name.";

export const checkRivals: Check = async (survey) => {
  const [processes, census] = await Promise.all([survey.processes(), survey.nodes()]);
  const deployed = judgeDeployments(processes.filter((process) => !isStuckOnFakeNodes(process, census)));
  const findings = [
    ...(deployed.length > 0 ? deployed : await judgeWrites(survey)),
    ...(await judgeRegistrations(survey)),
  ];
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

/** Finds an autoscaler that runs out of sight, such as a cloud's own, by what it wrote while Snug was at work. */
async function judgeWrites({ kube, vpas, leaseOf, nowMs }: Survey): Promise<Finding[]> {
  const foreign = (objects: KubeObject[], lease: Lease | undefined, role: string): string[] => {
    if (!isLive(lease, nowMs) || !isWrittenByUs(lease)) return [];
    const sinceMs = Math.max(nowMs - RECENT_MS, parseTime(lease.spec?.acquireTime) ?? 0);
    const isForeign = (object: KubeObject): boolean =>
      writesOf(object).some(({ manager, atMs }) => manager.endsWith(role) && atMs > sinceMs);
    return objects.filter(isForeign).map(keyOf);
  };
  const served = (await vpas())?.filter((vpa) => recommenderOf(vpa) === 'default') ?? [];
  const rewritten = foreign(served, await leaseOf('recommender'), 'recommender');
  const query = { fieldSelector: 'reason=EvictedByVPA' };
  const events = await kube.list<KubeObject>(API.events, undefined, { query });
  const evictions = foreign(events, await leaseOf('updater'), 'updater');
  const findings: Finding[] = [];
  if (rewritten.length > 0)
    findings.push(problem(`Another recommender also writes to ${someOf(rewritten)}.`, CURE));
  if (evictions.length > 0)
    findings.push(problem(`Another updater is evicting: see the events ${someOf(evictions)}.`, CURE));
  return findings;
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
