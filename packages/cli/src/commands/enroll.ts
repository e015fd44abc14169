import { UsageError } from '@snug/runtime';
import { print } from '@snug/runtime/terminal';
import { CLUSTER_FLAGS, NAMESPACE_FLAGS } from '../flags/cluster.ts';
import { asJson, formatOf, outputFlags } from '../flags/output.ts';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  arguments: '<namespace>',
  details: `Also labels the namespace snug.vpa/enroll=true, so that the recommender does the same for new workloads.
No pod changes, and neither does any VPA that enrolment did not make.`,
  flags: {
    ...CLUSTER_FLAGS,
    namespace: { ...NAMESPACE_FLAGS.namespace, help: 'The namespace, in place of the argument' },
    once: flag.bool(false, "Leave the namespace's label as it is"),
    undo: flag.bool(false, 'Remove the label, and delete the enrolled VPAs that are still in mode Off'),
    'dry-run': flag.bool(false, 'Show what would change, and change nothing'),
    ...outputFlags('table'),
  },
  async run({ flags, positionals }) {
    const [namespace, another] = new Set([...positionals, flags.namespace].filter(Boolean));
    if (!namespace || another) throw new UsageError('Name one namespace: snug enroll shop');
    const [{ KubeClient }, { commandContext, namespaceProblem }, { enrol, enrolmentText, labelWarning }] =
      await Promise.all([
        import('@snug/kube'),
        import('@snug/inspect/cluster'),
        import('@snug/inspect/enrolment'),
      ]);
    const context = commandContext(KubeClient.connect(flags), namespace);
    const result = await enrol(context, namespace, {
      undo: flags.undo,
      once: flags.once,
      dryRun: flags['dry-run'],
    });
    if (flags.once) {
      const warning =
        (await namespaceProblem(context.kube, namespace)) ??
        (flags.undo ? await labelWarning(context, namespace) : undefined);
      if (warning) console.error(warning);
    }
    print(formatOf(flags) === 'json' ? asJson(result) : enrolmentText(result));
    return 0;
  },
});
