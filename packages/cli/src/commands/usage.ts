import { amountsOf, readableAmounts, readableDuration } from '@snug/core/units';
import { stopSignal, UsageError } from '@snug/runtime';
import { counted } from '@snug/runtime/terminal';
import { CLUSTER_FLAGS, NAMESPACE_FLAGS } from '../flags/cluster.ts';
import { idleFlagDoubts } from '../flags/doubts.ts';
import { formatOf, outputFlags } from '../flags/output.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  arguments: '<workload>',
  details: `Examples:
  snug usage nginx --cpu 800m --memory 380Mi
  snug usage statefulset/db -n shop --trace week.csv`,
  flags: {
    ...CLUSTER_FLAGS,
    namespace: NAMESPACE_FLAGS.namespace,
    cpu: flag.quantity('', "Each container's CPU usage, such as 800m"),
    memory: flag.quantity('', "Each container's memory usage, such as 380Mi"),
    trace: flag.string('', 'A CSV file of usage over time to play, in any form that snug replay reads'),
    'time-scale': flag.float(
      1440,
      'How many times faster the trace plays; 1440 is a day a minute, as in snug up',
      { min: 1 },
    ),
    ...outputFlags('text'),
  },
  async run({ flags, given, positionals }) {
    if (flags.memory?.endsWith('m'))
      throw new UsageError(`--memory=${flags.memory} means thousandths of a byte: write Mi or M`);
    if (/[kKMG]i?$/.test(flags.cpu ?? ''))
      throw new UsageError(`--cpu=${flags.cpu} has a unit of memory: write thousandths of a core like 800m`);
    const fixed = amountsOf({ cpu: flags.cpu ?? '', memory: flags.memory ?? '' });
    if (Object.keys(fixed).length > 0 === Boolean(flags.trace)) {
      throw new UsageError('Give --cpu, --memory or both; or else --trace');
    }
    const [
      { KubeClient },
      { commandContext, findWorkload, parseName, requireNamespace },
      { framesOf, openSimulation, play, setUsage, unitDoubts },
    ] = await Promise.all([
      import('@snug/kube'),
      import('@snug/inspect/cluster'),
      import('@snug/inspect/usage'),
    ]);
    const wanted = parseName(positionals);
    const trace = flags.trace ? await (await import('@snug/replay/trace')).readTrace(flags.trace) : undefined;
    const frames = trace ? framesOf(trace.samples, flags['time-scale']) : [{ atMs: 0, usage: fixed }];

    const kube = KubeClient.connect(flags);
    const namespace = flags.namespace || kube.defaultNamespace;
    await requireNamespace(kube, namespace);
    const cluster = await openSimulation(commandContext(kube, namespace));
    const target = findWorkload(cluster.targets, namespace, wanted);
    const idle = idleFlagDoubts(given, trace ? [] : ['time-scale'], 'without --trace');
    for (const doubt of [...unitDoubts(fixed), ...idle]) console.error(doubt);
    if (trace) {
      const length = readableDuration(frames.at(-1)?.atMs ?? 0);
      for (const line of [...trace.warnings, `Playing ${trace.name} for ${length}. Ctrl-C stops it.`])
        console.error(line);
    }
    await play(frames, stopSignal(), async ({ usage }) => {
      const pods = await setUsage(cluster, namespace, target, usage);
      const text = `${target.kind}/${target.name}: ${readableAmounts(usage)} in ${counted(pods.length, 'pod')}`;
      console.log(
        formatOf(flags) === 'json' ? JSON.stringify({ version: 1, namespace, target, usage, pods }) : text,
      );
    });
    return 0;
  },
});
