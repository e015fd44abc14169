import { ADMISSION_ANNOTATIONS } from '../annotations/index.ts';
import { isAnnotatedTrue, resourceNamed, type QuantityText, type Vpa } from '../api/index.ts';
import type { Resource } from '../units/index.ts';
import { readValue } from './value.ts';

const MOST_PROBLEMS = 3;
// It is read for every container of every pod, so one VPA's annotation could slow admission for all.
const LONGEST_TEXT = 4096;

// No container starts in less memory, so `2048` or `512m` has lost its unit.
const LEAST_LIMIT = { cpu: 1, memory: 1e6 };

interface MaxLimit {
  /** Absent for every container. */
  container?: string;
  resource: Resource;
  quantity: string;
}

/** Reads `cpu=2, memory=4Gi, proxy.memory=512Mi`. Unreadable entries are named, and the rest still hold. */
function parseMaxLimits(text: string): { limits: MaxLimit[]; unreadable: string[] } {
  const limits: MaxLimit[] = [];
  const unreadable: string[] = [];
  for (const entry of text.split(/[,;\n]/).map((each) => each.trim())) {
    if (entry === '') continue;
    const [, container, name = '', quantity = ''] = /^(?:([-\w]+)\.)?(\w+)\s*[=:]\s*(\S+)$/.exec(entry) ?? [];
    const resource = resourceNamed(name);
    if (resource && (readValue(resource, quantity)?.amount ?? 0) >= LEAST_LIMIT[resource])
      limits.push({ container: container?.toLowerCase(), resource, quantity });
    else unreadable.push(entry);
  }
  return { limits, unreadable };
}

export function maxLimitFor(vpa: Vpa, containerName: string, resource: Resource): QuantityText | undefined {
  const text = vpa.metadata.annotations?.[ADMISSION_ANNOTATIONS.maxLimits.key];
  if (!text || text.length > LONGEST_TEXT) return undefined;
  const limits = parseMaxLimits(text).limits.filter((limit) => limit.resource === resource);
  const named = limits.findLast(({ container }) => container === containerName);
  return (named ?? limits.findLast(({ container }) => container === undefined))?.quantity;
}

export function ignoresHpa(vpa: Vpa): boolean {
  return isAnnotatedTrue(vpa, ADMISSION_ANNOTATIONS.ignoreHpa.key);
}

export function ignoresNodeSize(vpa: Vpa): boolean {
  return isAnnotatedTrue(vpa, ADMISSION_ANNOTATIONS.ignoreNodeSize.key);
}

/** One sentence for each sizing annotation that cannot be read. */
export function sizingProblems({ metadata: { annotations = {} } }: Vpa): string[] {
  const { maxLimits, ignoreHpa, ignoreNodeSize } = ADMISSION_ANNOTATIONS;
  const problems = maxLimitsProblems(annotations[maxLimits.key] ?? '');
  for (const { key } of [ignoreHpa, ignoreNodeSize]) {
    if (!/^\s*(true|false)\s*$/i.test(annotations[key] ?? 'false'))
      problems.push(`${key} cannot be read: write true or false.`);
  }
  return problems;
}

function maxLimitsProblems(text: string): string[] {
  const { key, example } = ADMISSION_ANNOTATIONS.maxLimits;
  if (text.length > LONGEST_TEXT) return [`${key} is ignored: it is longer than ${LONGEST_TEXT} characters.`];
  return parseMaxLimits(text)
    .unreadable.slice(0, MOST_PROBLEMS)
    .map((entry) => `${key} ignores ${JSON.stringify(entry.slice(0, 64))}: write it like ${example}.`);
}
