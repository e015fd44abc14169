import { TestCluster, type TestClusterOptions } from '../../test/support/cluster.ts';
import { progress } from './output.ts';

/** Runs `work` beside a fresh cluster and Redis. The signal fires when it ends. */
export async function withCluster<T>(
  options: TestClusterOptions,
  work: (cluster: TestCluster, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const cluster = new TestCluster();
  const ended = new AbortController();
  try {
    const { kwok } = await cluster.open(options);
    // Or the work would wait an hour for a component that has died, as metrics-server may at its start.
    const revivals = kwok.keepRunning(ended.signal, (names) =>
      progress(`${names.join(', ')} ended and was started again, which spoils a figure being taken`),
    );
    const working = work(cluster, ended.signal);
    return await Promise.race([working, revivals.then(() => working)]);
  } catch (error) {
    for (const { tail } of cluster.processes) console.error(tail);
    throw error;
  } finally {
    ended.abort();
    await cluster.close();
  }
}
