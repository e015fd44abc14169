import { STRATEGY_ANNOTATIONS } from '../annotations/index.ts';
import type { Vpa } from '../api/index.ts';
import { misspellsAnnotation } from '../holds/index.ts';

export const STRATEGY_NAMES = ['classic', 'adaptive'] as const;
export type StrategyName = (typeof STRATEGY_NAMES)[number];
export const LEANS = ['savings', 'balanced', 'safety'] as const;
export type Lean = (typeof LEANS)[number];

function chosen<Choice extends string>(
  vpa: Vpa,
  key: string,
  choices: readonly Choice[],
): Choice | undefined {
  const text = vpa.metadata.annotations?.[key]?.trim().toLowerCase();
  return choices.find((choice) => choice === text);
}

export function strategyNameOf(vpa: Vpa, fallback: StrategyName): StrategyName {
  return chosen(vpa, STRATEGY_ANNOTATIONS.strategy.key, STRATEGY_NAMES) ?? fallback;
}

/** The VPA tries to name a strategy, with a slip in the key or in the value. */
export function misspellsStrategy(vpa: Vpa): boolean {
  const { key } = STRATEGY_ANNOTATIONS.strategy;
  if (vpa.metadata.annotations?.[key] === undefined) return misspellsAnnotation(vpa, key);
  return !chosen(vpa, key, STRATEGY_NAMES);
}

export function leanOf(vpa: Vpa): Lean {
  return chosen(vpa, STRATEGY_ANNOTATIONS.lean.key, LEANS) ?? 'balanced';
}

/** One sentence for each annotation that cannot be read, and so is ignored. */
export function strategyProblems(vpa: Vpa): string[] {
  const problem = (key: string, choices: readonly string[]): string[] => {
    const text = vpa.metadata.annotations?.[key];
    if (text === undefined || chosen(vpa, key, choices)) return [];
    return [`${key} is ${JSON.stringify(text.slice(0, 64))}: write one of ${choices.join(', ')}.`];
  };
  return [
    ...problem(STRATEGY_ANNOTATIONS.strategy.key, STRATEGY_NAMES),
    ...problem(STRATEGY_ANNOTATIONS.lean.key, LEANS),
  ];
}
