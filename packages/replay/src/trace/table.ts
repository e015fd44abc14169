import { AmountColumn } from './amount-column.ts';
import { counterWarning } from './counter.ts';
import { COLUMN_KINDS, repeatsHeader, unitScale, type ColumnKind, type Header } from './header.ts';
import { LocalDates } from './local-dates.ts';
import { NameColumn } from './name-column.ts';
import { stepWarning, straysOf } from './spacing.ts';
import { areDayNumbers, cureForRepeat, parseTimeMs, startsLikeTime } from './time.ts';
import { errorAt, quoted, TraceError, type Trace, type TraceSample } from './trace.ts';

const MOST_SAMPLES = 2_000_000;
const NO_VALUE = /^(?:|-|nan|n\/?a|#n\/a|null|none|undefined)$/i;
// The last is psql's footer.
const NOT_DATA = /^(?:#|```|\(\d+ rows?\)$)/;
// Exports also put types and aggregates below the header. Any other word may be a unit that changes the numbers.
const TYPE_OR_AGGREGATE =
  /^\W*(?:double|dbl|float|real|decimal|num(?:ber|eric)?|(?:big)?int(?:eger)?|long|string|text|gauge|value|mean|avg|average|max|sum)\W*$/i;
const SUMMARY = /^(?:grand )?(?:totals?|sum|average|mean)\b/i;

/** Turns the rows below a header into samples. */
export class SampleTable {
  private readonly header: Header;
  private readonly cpu: AmountColumn;
  private readonly memory: AmountColumn;
  private readonly names: NameColumn[];
  private readonly localDates = new LocalDates();
  private readonly timesMs: number[] = [];
  private readonly lines: number[] = [];
  private readonly warnings: string[] = [];
  private firstTime: string | undefined;
  private incomplete: { firstLine: number; title: string; count: number } | undefined;

  constructor(header: Header) {
    this.header = header;
    this.cpu = new AmountColumn('cpu', header.columns.cpu);
    this.memory = new AmountColumn('memory', header.columns.memory);
    this.names = header.nameIndexes.map((index) => new NameColumn(index));
  }

  addRow(fields: string[], line: number): void {
    const { columns, width, separator, dateIndex } = this.header;
    const isAligned = separator === ' ' && fields.length > width;
    const cells = isAligned ? fields.filter(Boolean) : fields;
    const [time, cpu, memory] = [
      this.cell(cells, 'time'),
      this.cell(cells, 'cpu'),
      this.cell(cells, 'memory'),
    ];
    if (time + cpu + memory === '') return;
    if (!startsLikeTime(time) && this.takeWords(cells, line)) return;
    if (NOT_DATA.test(cells[0] ?? '')) return;
    if (cells.length > width && cells.slice(width).some((cell) => cell.trim() !== '')) {
      const cure =
        separator === ' '
          ? 'quote each value that holds a space'
          : 'if commas mark decimals, quote the numbers or separate the fields with semicolons';
      throw errorAt(line, `${cells.length} fields under a header of ${width}: ${cure}`);
    }
    const isClock = dateIndex !== undefined && /^\d\d?:/.test(time);
    const moment = isClock ? `${cells[dateIndex]?.trim()} ${time}` : time;
    if (NO_VALUE.test(time)) return this.leaveOut('time', line);
    const timeMs = this.localDates.add(moment, line) ?? parseTimeMs(moment, columns.time.scale, line);
    if (NO_VALUE.test(cpu)) return this.leaveOut('cpu', line);
    if (NO_VALUE.test(memory)) return this.leaveOut('memory', line);
    if (this.timesMs.push(timeMs) > MOST_SAMPLES) {
      throw errorAt(line, `more than the limit of ${MOST_SAMPLES} samples: split the file`);
    }
    this.firstTime ??= moment;
    this.lines.push(line);
    for (const column of this.names)
      column.add(cells[column.index]?.trim() ?? '', this.timesMs.length - 1, line);
    this.cpu.add(cpu, line);
    this.memory.add(memory, line);
  }

  finish(): Pick<Trace, 'samples' | 'warnings'> {
    if (this.incomplete) {
      const { firstLine, title, count } = this.incomplete;
      const gap = `line ${firstLine}: no value in column ${quoted(title)}`;
      if (this.timesMs.length === 0) throw new TraceError(`${gap}, and no row is complete`);
      this.warnings.push(`${gap}; left out ${count} incomplete ${count === 1 ? 'row' : 'rows'}`);
    }
    if (this.timesMs.length === 0) throw errorAt(this.header.line, 'there are no samples below the header');
    this.localDates.settle(this.timesMs, this.lines);
    if (this.header.columns.time.scale === undefined && areDayNumbers(this.timesMs)) {
      const cause = `${quoted(this.firstTime ?? '')} looks like a spreadsheet's day number`;
      throw errorAt(this.lines[0] ?? 0, `${cause}: format the column as yyyy-mm-dd hh:mm:ss`);
    }
    const cores = this.cpu.finish(this.memory.marks, this.header.separator);
    const bytes = this.memory.finish(this.cpu.marks, this.header.separator);
    const rows = this.timesMs.map((timeMs, row) => ({
      timeMs,
      // Scaling by a unit leaves noise in the last bits, and 250m must equal 0.25.
      cpuCores: Math.round((cores[row] ?? 0) * 1e9) / 1e9,
      memoryBytes: Math.round(bytes[row] ?? 0),
    }));
    const doubts = [this.cpu, this.memory, ...this.names].flatMap(
      (column) => column.warning(this.timesMs) ?? [],
    );
    const samples = this.withoutStrays(this.inOrder(rows), rows);
    for (const doubt of [stepWarning(samples), counterWarning(samples)])
      if (doubt) doubts.push(`line ${this.lines[0]}: ${doubt}`);
    return { samples, warnings: [...this.warnings, ...doubts] };
  }

  private withoutStrays(samples: TraceSample[], rows: TraceSample[]): TraceSample[] {
    const strays = straysOf(samples);
    if (strays.size === 0) return samples;
    const row = rows.findIndex((sample) => strays.has(sample));
    const day = new Date(this.timesMs[row] ?? 0).toISOString().slice(0, 10);
    const count = strays.size === 1 ? 'that row' : `${strays.size} such rows`;
    this.warnings.push(
      `line ${this.lines[row]}: the time, on ${day}, is far from the others; left out ${count}`,
    );
    return samples.filter((sample) => !strays.has(sample));
  }

  private leaveOut(lacking: ColumnKind, line: number): void {
    (this.incomplete ??= { firstLine: line, title: this.header.columns[lacking].title, count: 0 }).count++;
  }

  private cell(cells: string[], kind: ColumnKind): string {
    const text = cells[this.header.columns[kind].index]?.trim() ?? '';
    // A quote after a space is not syntax to the parser. Spaces of Windows-1252 decode as U+FFFD.
    return /^[\w.,]*$/.test(text)
      ? text
      : text
          .normalize('NFKC')
          .replace(/^"|"$/g, '')
          .replace(/[\ufffd’]/g, ' ');
  }

  /** Takes a comment, a second header, a row of totals or a row of units; false for any other row. */
  private takeWords(cells: string[], line: number): boolean {
    if (NOT_DATA.test(cells[0] ?? '') || repeatsHeader(this.header, cells, line)) return true;
    if (SUMMARY.test(this.cell(cells, 'time')) || SUMMARY.test(cells[0] ?? '')) {
      if (this.warnings.length === 0) this.warnings.push(`line ${line}: left out a summary row`);
      return true;
    }
    if (cells.some((cell) => /\d/.test(cell))) return false;
    const hasUnit = COLUMN_KINDS.some((kind) => unitScale(kind, this.cell(cells, kind)) !== undefined);
    if (this.timesMs.length > 0 && !hasUnit) return false;
    for (const kind of COLUMN_KINDS) this.takeUnit(kind, this.cell(cells, kind), line);
    return true;
  }

  /** Below the first sample, a row of units is that of a second export, and must agree with the first. */
  private takeUnit(kind: ColumnKind, unit: string, line: number): void {
    const column = this.header.columns[kind];
    const scale = unitScale(kind, unit);
    // A time shows its own form, whether the row says `UTC`, `ISO` or `epoch`.
    if (scale === undefined && (kind === 'time' || NO_VALUE.test(unit) || TYPE_OR_AGGREGATE.test(unit)))
      return;
    const mayState = column.scale === undefined && this.timesMs.length === 0;
    if (scale === undefined || (scale !== column.scale && !mayState))
      throw errorAt(line, `the unit ${quoted(unit)} does not fit the column ${quoted(column.title)}`);
    column.scale = scale;
  }

  private inOrder(rows: TraceSample[]): TraceSample[] {
    const sorted = rows.toSorted((one, other) => one.timeMs - other.timeMs);
    return sorted.filter((sample, index) => {
      const before = sorted[index - 1];
      if (before?.timeMs !== sample.timeMs) return true;
      if (before.cpuCores === sample.cpuCores && before.memoryBytes === sample.memoryBytes) return false;
      const [line = 0, otherLine] = [sample, before].map((row) => this.lines[rows.indexOf(row)]);
      const cure = cureForRepeat(this.firstTime ?? '', sample.timeMs === sorted[0]?.timeMs);
      throw errorAt(line, `the time of line ${otherLine} again, with other values: ${cure}`);
    });
  }
}
