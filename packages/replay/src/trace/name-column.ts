import { quoted } from './trace.ts';

interface Span {
  name: string;
  line: number;
  rows: number[];
}

const MOST_NAMES = 1000;

/** Watches a column of pod or container names. Pods may follow each other, but two at once are two series. */
export class NameColumn {
  readonly index: number;
  private readonly spans = new Map<string, Span>();

  constructor(index: number) {
    this.index = index;
  }

  add(name: string, row: number, line: number): void {
    const span = this.spans.get(name);
    if (span) {
      span.rows.push(row);
    } else if (name && this.spans.size < MOST_NAMES) {
      this.spans.set(name, { name, line, rows: [row] });
    }
  }

  warning(timesMs: readonly number[]): string | undefined {
    const spans = [...this.spans.values()]
      .map(({ name, line, rows }) => {
        const times = Float64Array.from(rows, (row) => timesMs[row] ?? 0).sort();
        return { name, line, firstMs: times[0] ?? 0, lastMs: times.at(-1) ?? 0 };
      })
      .toSorted((one, other) => one.firstMs - other.firstMs);
    const index = spans.findIndex(({ firstMs }, at) => firstMs < (spans[at - 1]?.lastMs ?? 0));
    const [earlier, later] = [spans[index - 1], spans[index]];
    if (!earlier || !later) return undefined;
    const names = `${quoted(later.name)} runs beside ${quoted(earlier.name)}`;
    return `line ${later.line}: ${names}, and both are read as one: keep one container to a file`;
  }
}
