import { repositoryPath, type TestCluster } from '../../test/support/index.ts';
import { annotationsPage } from './annotations.ts';
import { flagsPage } from './flags.ts';
import { metricsPage } from './metrics.ts';
import { reasonsPage } from './reasons.ts';

export const PAGES: Record<string, (cluster: TestCluster) => string | Promise<string>> = {
  annotations: annotationsPage,
  flags: flagsPage,
  metrics: metricsPage,
  reasons: reasonsPage,
};

export function pathOfPage(name: string): string {
  return repositoryPath('docs', 'reference', `${name}.md`);
}
