import type { Node, ResourceList, Taint } from '@snug/core/api';
import { lastingTaints } from '@snug/core/node-groups';
import { tryParseQuantity } from '@snug/core/units';
import { describeError } from '@snug/runtime';
import { fieldAt, listAt, mapAt, readDocuments, textAt } from '../loose-yaml.ts';
import { checkedSizes, readCount } from '../setting-values.ts';
import type { KwokSettings } from './settings.ts';

export const GROUP_PREFIX = 'cluster-autoscaler.kwok.nodegroup/';

export interface KwokGroup {
  id: string;
  minSize: number;
  maxSize: number;
  template: Node;
}

const GROUP_SETTINGS = ['name', 'min-count', 'max-count', 'desired-count'];
const PROVIDER_TAINT: Taint = { key: 'kwok-provider', value: 'true', effect: 'NoSchedule' };
const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
/** What kwok gives a node that states no size. */
const KWOK_SIZE = { cpu: '1000', memory: '1Ti', pods: '1M' };

/** A bare Node, a List, a NodeList, a plain sequence, or several documents of those. */
export function readTemplates(text: string, source: string): Node[] {
  const nodes = readDocuments(text, source)
    .flatMap((document) => {
      if (Array.isArray(document)) return document;
      return /list$/i.test(textAt(document, 'kind')) ? listAt(document, 'items') : [document];
    })
    .filter((item) => isNode(item, source))
    .map(nodeOf);
  if (nodes.length === 0) throw new Error(`${source} holds no Node`);
  return nodes;
}

function isNode(item: unknown, source: string): boolean {
  const [kind, name] = [textAt(item, 'kind'), textAt(item, 'metadata', 'name')];
  // The items of a NodeList have no kind.
  if (kind ? kind.toLowerCase() === 'node' : name) return true;
  if (!fieldAt(item, 'status', 'allocatable')) return false;
  throw new Error(`${source}: template ${name} has the kind ${JSON.stringify(kind)}: write Node`);
}

function nodeOf(item: unknown): Node {
  const taints = listAt(item, 'spec', 'taints').map((taint) => ({
    key: textAt(taint, 'key'),
    value: textAt(taint, 'value') || undefined,
    effect: textAt(taint, 'effect'),
  }));
  return {
    metadata: {
      name: textAt(item, 'metadata', 'name'),
      labels: mapAt(item, 'metadata', 'labels'),
      annotations: mapAt(item, 'metadata', 'annotations'),
    },
    spec: { taints },
    status: {
      allocatable: mapAt(item, 'status', 'allocatable'),
      capacity: mapAt(item, 'status', 'capacity'),
    },
  };
}

export function groupNameOf({ metadata }: Node, { groupBy }: KwokSettings): string | undefined {
  return metadata.annotations?.[`${GROUP_PREFIX}name`] || metadata[groupBy.from]?.[groupBy.key] || undefined;
}

/** The first template of each group gives its shape and sizes. */
export function groupTemplates(
  templates: Node[],
  settings: KwokSettings,
): { groups: KwokGroup[]; problems: string[] } {
  const { from, key } = settings.groupBy;
  const groups = new Map<string, KwokGroup>();
  const problems: string[] = [];
  for (const template of templates) {
    const id = groupNameOf(template, settings);
    try {
      if (!id) throw new Error(`it lacks the ${from.slice(0, -1)} ${key}, by which templates are grouped`);
      if (groups.has(id)) continue;
      groups.set(id, groupOf(id, template, settings));
      problems.push(...unknownSettingsOf(template));
    } catch (error) {
      problems.push(`Template ${template.metadata.name || '(no name)'} is not used: ${describeError(error)}`);
    }
  }
  return { groups: [...groups.values()], problems };
}

function unknownSettingsOf({ metadata: { name, annotations = {} } }: Node): string[] {
  return Object.keys(annotations)
    .filter((key) => key.startsWith(GROUP_PREFIX) && !GROUP_SETTINGS.includes(key.slice(GROUP_PREFIX.length)))
    .map(
      (key) =>
        `Template ${name}: the annotation ${key} is ignored. Write one of ${GROUP_SETTINGS.join(', ')}`,
    );
}

function groupOf(id: string, node: Node, { skipTaint }: KwokSettings): KwokGroup {
  const count = (name: string, fallback: number): number =>
    readCount(node.metadata.annotations?.[GROUP_PREFIX + name], GROUP_PREFIX + name, fallback);
  const taints = lastingTaints(node, { startupTaints: [], statusTaints: [] }).map(checkedTaint);
  if (!skipTaint && !taints.some(({ key }) => key === PROVIDER_TAINT.key)) taints.push(PROVIDER_TAINT);
  const { allocatable, capacity } = node.status ?? {};
  const status = {
    allocatable: checkedSize({ ...capacity, ...allocatable }),
    capacity: checkedSize({ ...allocatable, ...capacity }),
  };
  const template = { metadata: node.metadata, spec: { taints }, status };
  return { id, ...checkedSizes(count('min-count', 0), count('max-count', 200)), template };
}

function checkedTaint(taint: Taint): Taint {
  const effect = TAINT_EFFECTS.find((known) => known.toLowerCase() === taint.effect.toLowerCase());
  if (!effect || !taint.key) throw new Error(`each taint needs a key and one of ${TAINT_EFFECTS.join(', ')}`);
  return { key: taint.key, value: taint.value, effect };
}

function checkedSize(size: ResourceList): ResourceList {
  if (Object.keys(size).length === 0) return KWOK_SIZE;
  for (const [resource, text] of Object.entries(size)) {
    if ((tryParseQuantity(text)?.nanos ?? -1n) < 0n) {
      throw new Error(`its ${resource} is ${JSON.stringify(text)}: write a quantity such as 4, 500m or 16Gi`);
    }
  }
  return { pods: '110', ...size };
}
