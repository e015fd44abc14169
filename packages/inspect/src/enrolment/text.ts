import { printable, tableLines } from '@snug/runtime/terminal';
import type { Enrolment } from './enrol.ts';

export function enrolmentText({ namespace, dryRun, label, vpas }: Enrolment): string {
  const [would, is] = dryRun ? ['would be ', 'would be'] : ['', 'is'];
  const outcomes = {
    created: `${would}created`,
    deleted: `${would}deleted`,
    kept: 'kept, since its mode, boost, target or name has been changed',
  };
  const table = tableLines<Enrolment['vpas'][number]>(
    [
      { heading: 'VPA', cell: ({ name }) => name },
      { heading: 'TARGET', cell: ({ target }) => printable(target) },
      { heading: 'OUTCOME', cell: ({ outcome }) => outcomes[outcome] },
    ],
    vpas,
  );
  const lines = [
    ...(vpas.length > 0 ? table : [`No VPA to create or delete in ${namespace}.`]),
    ...(label === 'set'
      ? [`Namespace ${namespace} ${is} labelled, so the recommender enrols its new workloads too.`]
      : []),
    ...(label === 'removed'
      ? [`Namespace ${namespace} ${dryRun ? 'would lose its label' : 'is no longer labelled'}.`]
      : []),
    ...(dryRun ? ['This was a dry run: nothing has changed.'] : []),
  ];
  return `${lines.join('\n')}\n`;
}
