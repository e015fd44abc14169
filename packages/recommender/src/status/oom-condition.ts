import { newestOf, resourcesIn } from '@snug/core/api';
import type { Condition, Pod } from '@snug/core/api';
import { describeFloor, floorAt, maxAllowedOf } from '@snug/core/estimation';
import type { ContainerModel, OomEvidence } from '@snug/core/estimation';
import { amountOf, readableAmount } from '@snug/core/units';
import type { Subject } from '../tracking/subject.ts';
import { condition } from './condition.ts';

// What needs a person comes first.
const REASON_ORDER = ['MaxAllowedCausesOOM', 'OOMLimitNotManaged', 'ShrinkUndone', 'RaisedAfterOOM'] as const;

interface Finding {
  reason: (typeof REASON_ORDER)[number];
  message: string;
}

/** True while the evidence of an OOM kill lasts. */
export function oomCondition(subject: Subject, nowMs: number): Condition | undefined {
  const findings = subject.namesInStatus
    .flatMap((name) => subject.model.containers.get(name) ?? [])
    .flatMap((container) => findingFor(subject, container, nowMs) ?? [])
    .sort((a, b) => REASON_ORDER.indexOf(a.reason) - REASON_ORDER.indexOf(b.reason));
  const [first] = findings;
  return (
    first && condition('OutOfMemory', true, first.reason, findings.map(({ message }) => message).join(' '))
  );
}

function findingFor(
  subject: Subject,
  { name, oom, rules }: ContainerModel,
  nowMs: number,
): Finding | undefined {
  const floor = floorAt(oom, nowMs);
  if (!floor || rules.policy?.mode === 'Off') return undefined;
  const show = (bytes: number): string => readableAmount('memory', bytes);
  const killedBytes = floor.killedAtBytes ?? floor.failedBytes;
  const killed = `${name} was OOM-killed${killedBytes > 0 ? ` at ${show(killedBytes)}` : ''}`;

  const pods = [...subject.pods.values()].map(({ pod }) => pod);
  // A template tells the next pod's memory only where admission leaves that alone.
  const template = rules.resources.includes('memory') ? undefined : subject.workload?.template;
  const next = newestOf(pods) ?? (template && { metadata: { name }, spec: template.spec });
  // Where a template has no limit, a LimitRange may add the very one that was too low.
  const isUnknown =
    pods.length === 0 && oom.lastKill?.limitBytes !== 0 && !resourcesIn(next, name)?.limits?.memory;
  const needsPerson = isUnknown || !hasMoreRoom(next, name, oom, killedBytes);
  const hasLimit = pods.some((pod) => resourcesIn(pod, name)?.limits?.memory);
  const isLimitFixed = hasLimit && rules.policy?.controlledValues === 'RequestsOnly';
  if (!rules.resources.includes('memory') && !needsPerson) return undefined;
  if (needsPerson && (!rules.resources.includes('memory') || isLimitFixed)) {
    const field = isLimitFixed ? 'controlledValues' : 'controlledResources';
    const message = `${killed}, and ${field} keeps Snug from raising its limit. Raise it in the workload.`;
    return { reason: 'OOMLimitNotManaged', message };
  }
  const most = maxAllowedOf(rules, 'memory');
  const lastRequest = oom.lastKill?.requestBytes ?? 0;
  if (needsPerson && most !== undefined && most <= lastRequest) {
    const message = `${killed}, and maxAllowed holds its memory request at ${show(most)}. Raise that to ${show(floor.bytes)} or more.`;
    return { reason: 'MaxAllowedCausesOOM', message };
  }
  const capped =
    most !== undefined && most < floor.bytes ? `, as far as maxAllowed (${show(most)}) lets it be` : '';
  const message = `The memory of ${name} is ${describeFloor(floor)}${capped}.`;
  return { reason: floor.cause === 'shrink' ? 'ShrinkUndone' : 'RaisedAfterOOM', message };
}

/** Whether the newest pod is past the size that was killed. Usage can keep a floor alive long after somebody has seen to that. */
function hasMoreRoom(pod: Pod | undefined, name: string, oom: OomEvidence, killedBytes: number): boolean {
  const resources = resourcesIn(pod, name);
  if (!resources) return false;
  // The highest floor may be from an earlier kill, at a smaller size.
  const limitBytes = oom.lastKill?.limitBytes ?? oom.killedSize?.limitBytes;
  // Without a limit it was the node that ran short, and only a request protects from that.
  return limitBytes
    ? (amountOf('memory', resources.limits?.memory) ?? Infinity) > Math.max(limitBytes, killedBytes)
    : (amountOf('memory', resources.requests?.memory) ?? 0) >
        Math.max(oom.lastKill?.requestBytes ?? 0, killedBytes);
}
