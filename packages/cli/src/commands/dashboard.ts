import { aborted, createLogger, stopSignal } from '@snug/runtime';
import { CLUSTER_FLAGS } from '../flags/cluster.ts';
import { PRICE_FLAGS, pricesOf } from '../flags/prices.ts';
import { ROLE_ENVIRONMENT, ROLE_FLAGS } from '../flags/role.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  details: `It listens on 127.0.0.1 only, and changes nothing but the simulated usage of pods on kwok nodes.\n\n${ROLE_ENVIRONMENT}`,
  flags: {
    ...CLUSTER_FLAGS,
    namespace: flag.string('', 'Show this one namespace', { short: 'n' }),
    'all-namespaces': flag.bool(false, 'Show every namespace, as it does without -n', { short: 'A' }),
    port: flag.int(8940, 'The port; 0 is any free one', { min: 0, max: 65_535 }),
    ...PRICE_FLAGS,
    'redis-prefix': ROLE_FLAGS['redis-prefix'],
  },
  async run({ flags }) {
    const [{ KubeClient, ownNamespace }, { openBus }, { startDashboard }] = await Promise.all([
      import('@snug/kube'),
      import('../wiring/open-bus.ts'),
      import('@snug/dashboard'),
    ]);
    const context = {
      kube: KubeClient.connect(flags),
      log: createLogger('dashboard', 'warn'),
      signal: stopSignal(),
      scope: { namespace: flags['all-namespaces'] ? undefined : flags.namespace || undefined },
      ownNamespace: ownNamespace(),
    };
    const bus = openBus(context, flags['redis-prefix']);
    const server = await startDashboard({ ...context, bus, prices: pricesOf(flags) }, flags.port);
    console.log(`Dashboard: ${server.url}`);
    await aborted(context.signal);
    await server.close();
    return 0;
  },
});
