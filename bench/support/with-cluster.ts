import { TestCluster, type TestClusterOptions } from '../../test/support/cluster.ts';

/** Runs `work` beside a fresh cluster and Redis. The signal fires when it ends. */
export async function withCluster<T>(
  options: TestClusterOptions,
  work: (cluster: TestCluster, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const cluster = new TestCluster();
  const ended = new AbortController();
  try {
    return await work(await cluster.open(options), ended.signal);
  } catch (error) {
    for (const { tail } of cluster.processes) console.error(tail);
    throw error;
  } finally {
    ended.abort();
    await cluster.close();
  }
}
