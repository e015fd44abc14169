import { readableAmount, RESOURCES, type Resource } from '@snug/core/units';
import type { Explanation, Finding, PodExplanation, ResourceExplanation } from '../explanation/index.ts';
import { alignedLines, paint, printable, wrapped, type Style } from '@snug/runtime/terminal';

// Without history the upper bound is the model's largest amount, which no reader should have to decode.
const UNBOUNDED = 1e14;
const DETAIL_WIDTH = 64;
const SENTENCE_WIDTH = 104;
const VERDICT_STYLES: Record<string, Style> = { keep: 'green', wait: 'yellow' };

export function explanationText(explanation: Explanation): string {
  const { namespace, name, target, mode, containers, pods, conditions, notes } = explanation;
  const sections = [
    [`${paint('bold', `${namespace}/${name}`)} sizes ${printable(target)} in mode ${mode}`],
    ...containers.map((container) => [
      `${paint('bold', `Container ${printable(container.name)}`)}: ${printable(container.history)}`,
      ...indented(stepLines(container.resources)),
    ]),
    [paint('bold', 'Pods'), ...indented(pods.length > 0 ? podLines(pods) : ['none'])],
    [paint('bold', 'Conditions'), ...indented(conditionLines(conditions, pods))],
    sentences(notes),
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function stepLines(resources: ResourceExplanation[]): string[] {
  const grid = resources.flatMap(({ resource, steps }) => [
    [],
    [resource.toUpperCase(), 'LOWER', 'TARGET', 'UPPER'].map((heading) => paint('dim', heading)),
    ...steps.flatMap(({ label, lowerBound, amount, upperBound, detail }, index) => {
      const [first = '', ...more] = wrapped(printable(detail), DETAIL_WIDTH);
      const target =
        index === steps.length - 1 ? paint('bold', shown(resource, amount)) : shown(resource, amount);
      return [
        [label, shown(resource, lowerBound), target, shown(resource, upperBound), first],
        ...more.map((line) => ['', '', '', '', line]),
      ];
    }),
  ]);
  const notes = sentences(resources.flatMap((resource) => resource.notes));
  return [
    ...alignedLines(grid, (column) => column >= 1 && column <= 3),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}

/** Advice that several pods in a row share stands once, under the last of them. */
function podLines(pods: PodExplanation[]): string[] {
  const headlines = alignedLines(
    pods.map(({ name, verdict, reason, until, containers }) => [
      name,
      paint(VERDICT_STYLES[verdict] ?? 'red', verdict),
      until ? `${reason} until ${until}` : reason,
      containers.map(describeSizes).join('; '),
    ]),
  );
  return pods.flatMap((pod, index) => {
    const next = pods[index + 1];
    const cure = next?.cure === pod.cure ? undefined : pod.cure;
    return [
      headlines[index] ?? '',
      ...indented(adviceLines({ ...pod, message: next?.message === pod.message ? '' : pod.message, cure })),
    ];
  });
}

function conditionLines(conditions: Explanation['conditions'], pods: PodExplanation[]): string[] {
  if (conditions.length === 0) return ['none: no recommender has looked at this VPA'];
  const headlines = alignedLines(
    conditions.map(({ type, status, reason }) => [type, status, reason].map(printable)),
  );
  return conditions.flatMap((condition, index) => {
    const isSaid = pods.some(({ cure }) => cure === condition.cure);
    return [
      headlines[index] ?? '',
      ...indented(adviceLines({ ...condition, cure: isSaid ? undefined : condition.cure })),
    ];
  });
}

function describeSizes({ name, request, target }: PodExplanation['containers'][number]): string {
  const sizes = RESOURCES.map((resource) => {
    const [from, to] = [shown(resource, request[resource]) || 'none', shown(resource, target[resource])];
    return `${resource} ${to === '' || to === from ? from : `${from} → ${to}`}`;
  });
  return `${name}: ${sizes.join(', ')}`;
}

function adviceLines({ message, cure }: Finding): string[] {
  return sentences([message, cure ? `Cure: ${cure}` : '']);
}

function sentences(texts: string[]): string[] {
  return texts.flatMap((text) => wrapped(printable(text), SENTENCE_WIDTH));
}

function shown(resource: Resource, amount: number | undefined): string {
  if (amount === undefined) return '';
  return amount >= UNBOUNDED ? '∞' : readableAmount(resource, amount);
}

function indented(lines: string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}
