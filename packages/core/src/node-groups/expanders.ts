export const EXPANDERS = ['least-waste', 'most-pods', 'least-nodes', 'priority', 'random'] as const;
export type Expander = (typeof EXPANDERS)[number];

/** What growing one group would bring. */
export interface Expansion {
  groupId: string;
  nodes: number;
  pods: number;
  /** The idle fraction of the new CPU plus that of the new memory. */
  waste: number;
}

export interface GroupPriority {
  priority: number;
  pattern: RegExp;
}

export interface ExpanderContext {
  priorities: readonly GroupPriority[];
  /** From 0 up to, but not including, 1. */
  random: () => number;
}

const SCORES: Record<Expander, (option: Expansion, context: ExpanderContext) => number> = {
  'least-waste': ({ waste }) => -waste,
  'most-pods': ({ pods }) => pods,
  'least-nodes': ({ nodes }) => -nodes,
  priority: ({ groupId }, { priorities }) =>
    Math.max(...priorities.filter(({ pattern }) => pattern.test(groupId)).map(({ priority }) => priority)),
  random: (_option, { random }) => random(),
};

/** Each expander breaks the ties of the one before it, and chance breaks the last. */
export function chooseExpansion<T extends Expansion>(
  options: readonly T[],
  chain: readonly Expander[],
  context: ExpanderContext,
): T | undefined {
  let best = options;
  for (const expander of [...chain, 'random' as const]) {
    const scores = best.map((option) => SCORES[expander](option, context));
    const top = Math.max(...scores);
    best = best.filter((_option, index) => scores[index] === top);
  }
  return best[0];
}
