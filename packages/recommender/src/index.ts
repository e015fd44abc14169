import type { RecommenderContext, RecommenderOptions } from './options.ts';
import { Recommender } from './recommender.ts';

export type * from './options.ts';

export async function startRecommender(
  context: RecommenderContext,
  options: RecommenderOptions,
): Promise<Recommender> {
  const recommender = new Recommender(context, options);
  await recommender.start();
  return recommender;
}
