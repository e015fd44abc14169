import * as tables from '@snug/core/annotations';
import type { AnnotationInfo } from '@snug/core/annotations';
import { code, page, prose, table } from './markdown.ts';

export function annotationsPage(): string {
  const all = Object.values(tables).flatMap((entries): AnnotationInfo[] => Object.values(entries));
  const writtenBy = (writer: AnnotationInfo['writtenBy']): string =>
    table(
      ['Key', 'On', 'Example', 'Meaning'],
      all
        .filter((entry) => entry.writtenBy === writer)
        .sort((a, b) => b.on.localeCompare(a.on, 'en') || a.key.localeCompare(b.key, 'en'))
        .map(({ key, on, isLabel, example, meaning }) => [
          code(key),
          isLabel ? `${on} (label)` : on,
          code(example),
          prose(meaning),
        ]),
    );
  return page(
    'Annotations and labels',
    '## That you set',
    writtenBy('user'),
    '## That Snug writes',
    writtenBy('Snug'),
  );
}
