import type { Vpa } from '@snug/core/api';
import type { Strategy } from '@snug/core/estimation';
import type { RecommenderOptions } from '../options.ts';

const STRATEGY_KEY = 'snug.vpa/strategy';

export interface StrategyChoice {
  /** Undefined for `classic`. */
  strategy: Strategy | undefined;
  problem?: string;
}

export function chooseStrategy(
  vpa: Vpa,
  { strategies, defaultStrategy }: Pick<RecommenderOptions, 'strategies' | 'defaultStrategy'>,
): StrategyChoice {
  const named = (wanted: string): Strategy | undefined => strategies.find(({ name }) => name === wanted);
  const wanted = vpa.metadata.annotations?.[STRATEGY_KEY]?.trim().toLowerCase() || defaultStrategy;
  if (wanted === 'classic' || named(wanted)) return { strategy: named(wanted) };
  const known = ['classic', ...strategies.map(({ name }) => name)].join(' or ');
  const problem = `${STRATEGY_KEY} is ${JSON.stringify(wanted.slice(0, 64))}: write ${known}.`;
  return { strategy: named(defaultStrategy), problem };
}
