import type { StringMap } from './meta.ts';

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: StringMap;
  matchExpressions?: Requirement[];
}

export function meetsRequirement({ key, operator, values = [] }: Requirement, labels: StringMap): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return integerOrNaN(value) > integerOrNaN(values[0]);
    case 'Lt':
      return integerOrNaN(value) < integerOrNaN(values[0]);
    default:
      return false;
  }
}

/** An absent selector selects nothing; an empty one selects everything. */
export function selects(selector: LabelSelector | null | undefined, labels: StringMap = {}): boolean {
  if (!selector) return false;
  for (const key in selector.matchLabels) if (labels[key] !== selector.matchLabels[key]) return false;
  return selector.matchExpressions?.every((requirement) => meetsRequirement(requirement, labels)) ?? true;
}

function integerOrNaN(text: string | undefined): number {
  return text !== undefined && /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
}
