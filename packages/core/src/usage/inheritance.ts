import { USAGE_ANNOTATIONS } from '../annotations/index.ts';
import { parseJson, type Pod, type PodTemplate, type Vpa } from '../api/index.ts';
import { RESOURCES, type Resource } from '../units/index.ts';

// Users patch usage on pods, and an eviction would take the simulated load with it.

const LONGEST_VALUE = 64;

type UsageNote = { version?: number } & Partial<
  Record<Resource, { template: string | null; pod: string | null }>
>;

/** The value of the VPA's note while this pod is replaced. Undefined when its usage is the template's. */
export function usageNoteFor(pod: Pod, template: PodTemplate | undefined): string | undefined {
  const note: UsageNote = {};
  for (const resource of RESOURCES) {
    const { key } = USAGE_ANNOTATIONS[resource];
    const onPod = pod.metadata.annotations?.[key] ?? null;
    const onTemplate = template?.metadata?.annotations?.[key] ?? null;
    if (onPod !== onTemplate && isUsageValue(onPod)) note[resource] = { template: onTemplate, pod: onPod };
  }
  return Object.keys(note).length > 0 ? JSON.stringify({ version: 1, ...note }) : undefined;
}

/** The annotations to set on a pod being created, or with null to remove. A changed template wins. */
export function inheritedUsage(pod: Pod, vpa: Vpa): Record<string, string | null> {
  const note = readNote(vpa.metadata.annotations?.[USAGE_ANNOTATIONS.note.key]);
  const changes: Record<string, string | null> = {};
  for (const resource of RESOURCES) {
    const { key } = USAGE_ANNOTATIONS[resource];
    const entry = note?.[resource];
    const submitted = pod.metadata.annotations?.[key] ?? null;
    if (entry?.template === submitted && entry.pod !== submitted && isUsageValue(entry.pod))
      changes[key] = entry.pod;
  }
  return changes;
}

function isUsageValue(value: unknown): boolean {
  return value === null || (typeof value === 'string' && value.length <= LONGEST_VALUE);
}

function readNote(text: string | undefined): UsageNote | undefined {
  const note = parseJson(text) as UsageNote | null | undefined;
  return note?.version === 1 ? note : undefined;
}
