import { stopSignal, UsageError } from '@snug/runtime';
import { UP_FLAGS } from '../flags/up.ts';
import { defineCommand } from '../syntax/index.ts';

export default defineCommand({
  details: `It installs the CRDs, and runs the recommender, the updater, admission, the kwok kubelet and the dashboard
until Ctrl-C. It works on kwokctl's context. A cluster with real nodes must be named with --context.

  snug up --lab                                  a private cluster with an example
  snug up --updater-flag=--min-replicas=1        beside \`kwokctl create cluster\`

Environment:
  REDIS_URL   a Redis to use; without it, and with --lab, a private one is started`,
  flags: UP_FLAGS,
  async run({ flags, given }) {
    const clash = ['kubeconfig', 'context', 'prepare'].find((name) => flags.lab && given.has(name));
    if (clash) throw new UsageError(`--lab starts a cluster of its own, so it takes no --${clash}`);

    const signal = stopSignal();
    const [{ handOver, up }, { installCrds }] = await Promise.all([
      import('@snug/lab/up'),
      import('@snug/setup'),
    ]);
    const context = { say: console.log, signal, installCrds };
    const cluster = { kubeconfig: flags.kubeconfig, context: flags.context };
    const timeScale = given.has('time-scale') ? flags['time-scale'] : undefined;

    if (flags.prepare) {
      const host = { hostRoot: flags['host-root'], hostName: flags['host-name'] };
      await handOver({ cluster, timeScale, folder: flags.prepare, ...host }, context);
      return 0;
    }
    const roleFlags = {
      recommender: flags['recommender-flag'],
      updater: flags['updater-flag'],
      admission: flags['admission-flag'],
      nodes: flags['nodes-flag'],
    };
    const { nodes, dashboard } = flags;
    await up({ cluster: flags.lab ? 'lab' : cluster, timeScale, nodes, dashboard, roleFlags }, context);
    return 0;
  },
});
