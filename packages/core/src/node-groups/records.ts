import type { NewResources, NodeTemplate } from '../fit/index.ts';

// What `snug nodes` keeps in the Kubernetes API, for the other processes and for its own next start.

const VERSION = 1;

/** The nodes that can be had. They lapse, so that nobody waits on a `snug nodes` that has gone. */
export interface Offers {
  untilMs: number;
  templates: NodeTemplate[];
}

/** The updater's wish for room for one pod's replacement. It is stored under the pod's UID. */
export interface Order {
  untilMs: number;
  podKey: string;
  resources: NewResources;
}

/** One process's part of the cluster-wide cap on evicted pods whose replacements are not Ready. */
export interface BudgetShare {
  untilMs: number;
  held: number;
  /** The cap, as that process was told it. */
  limit: number;
}

export interface RemovalNote {
  /** `asked`: the provider may or may not have heard. `accepted`: it has lowered the group's size. */
  stage: 'asked' | 'accepted';
  toSize: number;
  atMs: number;
  /** Pods were moved for it. */
  wasDrained?: boolean;
}

export function writeRecord(record: Offers | Order | BudgetShare | RemovalNote): string {
  return JSON.stringify({ v: VERSION, ...record });
}

type FieldTypes<T> = { [Name in keyof T]: 'number' | 'string' | 'object' };

/** Undefined for text that is absent, damaged or of another version. */
function readRecord<T>(text: string | undefined, fields: FieldTypes<T>): T | undefined {
  try {
    const { v, ...record } = JSON.parse(text ?? '');
    const isWhole = Object.entries(fields).every(
      ([name, type]) => record[name] !== null && typeof record[name] === type,
    );
    return v === VERSION && isWhole ? (record as T) : undefined;
  } catch {
    return undefined;
  }
}

export function readOffers(text: string | undefined): Offers | undefined {
  const offers = readRecord<Offers>(text, { untilMs: 'number', templates: 'object' });
  const isUsable = (template: NodeTemplate | null): boolean =>
    template?.node?.metadata !== undefined &&
    Array.isArray(template.residents) &&
    template.residents.every((pod) => pod?.metadata && Array.isArray(pod.spec?.containers));
  return Array.isArray(offers?.templates) && offers.templates.every(isUsable) ? offers : undefined;
}

export function readOrder(text: string | undefined): Order | undefined {
  return readRecord<Order>(text, { untilMs: 'number', podKey: 'string', resources: 'object' });
}

export function readBudgetShare(text: string | undefined): BudgetShare | undefined {
  return readRecord<BudgetShare>(text, { untilMs: 'number', held: 'number', limit: 'number' });
}

export function readRemovalNote(text: string | undefined): RemovalNote | undefined {
  return readRecord<RemovalNote>(text, { stage: 'string', toSize: 'number', atMs: 'number' });
}
