import type { Cap, ContainerSizing } from './result.ts';

/** What only trims a startup boost keeps no pod from its recommendation. */
export function capsBeforeBoost({ caps }: ContainerSizing): Cap[] {
  const boostIndex = caps.findIndex(({ reason }) => reason === 'StartupBoost');
  return caps.filter(({ resource }, index) => boostIndex < 0 || index <= boostIndex || resource !== 'cpu');
}
