import { quoted } from './trace.ts';

interface Span {
  name: string;
  line: number;
  firstMs: number;
  lastMs: number;
}

const MOST_NAMES = 1000;

/** Watches a column of pod or container names. Pods may follow each other, but two at once are two series. */
export class NameColumn {
  readonly index: number;
  private readonly spans = new Map<string, Span>();

  constructor(index: number) {
    this.index = index;
  }

  add(name: string, timeMs: number, line: number): void {
    const span = this.spans.get(name);
    if (span) {
      span.firstMs = Math.min(span.firstMs, timeMs);
      span.lastMs = Math.max(span.lastMs, timeMs);
    } else if (name && this.spans.size < MOST_NAMES) {
      this.spans.set(name, { name, line, firstMs: timeMs, lastMs: timeMs });
    }
  }

  warning(): string | undefined {
    const spans = [...this.spans.values()].toSorted((one, other) => one.firstMs - other.firstMs);
    const index = spans.findIndex(({ firstMs }, at) => firstMs < (spans[at - 1]?.lastMs ?? 0));
    const [earlier, later] = [spans[index - 1], spans[index]];
    if (!earlier || !later) return undefined;
    const names = `${quoted(later.name)} runs beside ${quoted(earlier.name)}`;
    return `line ${later.line}: ${names}, and both are read as one: keep one container to a file`;
  }
}
