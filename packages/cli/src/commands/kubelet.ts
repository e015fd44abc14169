import { CLUSTER_FLAGS } from '../flags/cluster.ts';
import { addressFlag, ROLE_FLAGS } from '../flags/role.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  details: `It reports container resources, which the API server needs before it accepts a resize, and kills a
container whose kwok.x-k8s.io/usage-memory passes its limit. Pods on other nodes are never touched.`,
  flags: {
    ...CLUSTER_FLAGS,
    address: addressFlag(8946),
    'restart-backoff': flag.duration('5s', 'How long an OOM-killed container waits before it restarts', {
      min: 1000,
      max: 3_600_000,
    }),
    v: ROLE_FLAGS.v,
  },
  async run({ flags }) {
    const { KubeClient } = await import('@snug/kube');
    const { Kubelet } = await import('@snug/lab/kubelet');
    const { aborted, createLogger, listen, stopSignal } = await import('@snug/runtime');
    const { createRegistry, createStatusServer, Health } = await import('@snug/runtime/monitoring');

    const log = createLogger('kubelet', flags.v >= 5 ? 'debug' : 'info');
    const signal = stopSignal();
    const kube = KubeClient.connect(flags).withLimits({ qps: 200, burst: 400 });
    const health = new Health();
    let isRunning = false;
    health.addReadinessCheck(() => (isRunning ? undefined : 'Starting'));
    const port = await listen(createStatusServer(createRegistry(), health), flags.address, '--address');
    log.info({ port }, 'Serving metrics and health');

    // It rejects only when the signal fires.
    await new Kubelet({ kube, log, signal }, flags['restart-backoff']).start().catch(() => {});
    isRunning = !signal.aborted;
    if (isRunning) log.info('Running');
    await aborted(signal);
    return 0;
  },
});
