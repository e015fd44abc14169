import {
  NODES_REASONS,
  RECOMMENDER_REASONS,
  SIZING_REASONS,
  UPDATER_REASONS,
  type ReasonTable,
} from '@snug/core/reasons';
import { code, page, prose, table } from './markdown.ts';

const SECTIONS: Record<string, ReasonTable> = {
  'Why a pod is updated, or is not': UPDATER_REASONS,
  'Why a size is capped': SIZING_REASONS,
  'Why a recommendation is as it is': RECOMMENDER_REASONS,
  'Why a node comes, goes or stays': NODES_REASONS,
};

export function reasonsPage(): string {
  const sections = Object.entries(SECTIONS).flatMap(([title, reasons]) => [
    `## ${title}`,
    table(
      ['Reason', 'Meaning', 'What you can do'],
      Object.entries(reasons).map(([name, { meaning, cure }]) => [code(name), prose(meaning), prose(cure)]),
    ),
  ]);
  return page(
    'Reasons',
    'The same words appear in conditions, events, metrics, `snug explain` and the dashboard.',
    ...sections,
  );
}
