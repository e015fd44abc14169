import type { TestCluster } from './cluster.ts';

/** The sum of the API server's own series that match. */
export async function serverMetric({ api }: TestCluster, series: RegExp): Promise<number> {
  const lines = ((await api.connection.send('GET', '/metrics')) as string).split('\n');
  return lines
    .filter((line) => series.test(line))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}
