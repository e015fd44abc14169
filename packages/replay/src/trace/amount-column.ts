import type { Resource } from '@snug/core/units';
import { unitScale, type Column } from './header.ts';
import { errorAt, quoted, type TraceError } from './trace.ts';

type DecimalMark = '.' | ',';

interface Cell {
  line: number;
  text: string;
}

/** A cell such as `1,234`, whose value depends on the file's decimal mark. */
interface DoubtfulCell extends Cell {
  row: number;
  readings: Record<DecimalMark, number>;
}

const WHOLE_NUMBER = /^\d+$/;
const NUMBER_AND_UNIT = /^\+?([\d.,][\d.,' ]*(?:e[+-]?\d+)?) ?([a-z]*)$/i;
// Grafana writes 1500 of the column's unit as `1.50 K`. Other programs mean kilobytes: `900 K`, `24,288 K`.
const SHORT_THOUSANDS = { cpu: / K$/, memory: /^\d{1,2}(?:\.\d+|,\d{1,2})? K$/ };
const SYNTAX: Record<DecimalMark, RegExp> = {
  '.': /^(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.\d*)?(?:e[+-]?\d+)?$/i,
  ',': /^(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d*)?(?:e[+-]?\d+)?$/i,
};
const EXAMPLES = { cpu: '0.25 or 250m', memory: '536870912 or 512Mi' };
const TITLES = { cpu: 'cpu_cores or cpu_millicores', memory: 'memory_bytes or memory_mib' };
const OTHER_TITLES = { cpu: 'cpu_millicores', memory: 'memory_mib or memory_gib' };
const KUBECTL_CPU_TITLE = 'CPU(cores)';
const LARGEST = { cpu: 1e5, memory: 1e14 };
// Without a stated unit, a peak past these is more likely in millicores or mebibytes.
const MOST_BARE_CORES = 64;
const LEAST_BARE_BYTES = 1e6;
// No container uses this much, so a cell does not mean it.
const BEYOND_BELIEF = { cpu: 1000, memory: 1e12 };
const MOST_LIKELY_CORES = 256;
// Up to 32 GiB, were it in the KiB that `ps` prints.
const LEAST_LIKELY_BARE_BYTES = 2 ** 25;

/** Collects one column's values in cores or bytes. What one cell leaves open, the others decide. */
export class AmountColumn {
  /** The decimal marks that cells have proved to be in use. */
  readonly marks = new Set<DecimalMark>();
  private readonly values: number[] = [];
  private readonly doubtful: DoubtfulCell[] = [];
  /** The largest cell with no unit of its own. */
  private barePeak: (Cell & { row: number }) | undefined;
  /** The largest that reads the same under either mark. */
  private wholePeak = 0;
  private seemsGrouped: Cell | undefined;
  /** The first whose `K` was taken for kilobytes, in a column that has a unit. */
  private firstKilobytes: Cell | undefined;
  private readonly resource: Resource;
  private readonly column: Column;

  constructor(resource: Resource, column: Column) {
    this.resource = resource;
    this.column = column;
  }

  add(text: string, line: number): void {
    const [, digits = '', unit = ''] = NUMBER_AND_UNIT.exec(text) ?? [];
    const scale = unit ? this.scaleOf(unit, { line, text }) : (this.column.scale ?? 1);
    const withPoint = read(digits.trim(), '.') * scale;
    const withComma = WHOLE_NUMBER.test(digits) ? withPoint : read(digits.trim(), ',') * scale;
    const value = Number.isNaN(withPoint) ? withComma : withPoint;
    if (!(value <= LARGEST[this.resource])) {
      const cause = text.startsWith('-') ? 'is negative' : value > 0 ? 'is too large' : 'is not a number';
      const lacksUnit = value > 0 && !unit && this.resource === 'cpu';
      const cure = lacksUnit
        ? 'name the column for its unit, like cpu_nanocores, or export the rate of a counter'
        : `write one like ${EXAMPLES[this.resource]}`;
      throw this.error({ line, text }, `${cause}: ${cure}`);
    }
    const row = this.values.push(value) - 1;
    if (Number.isNaN(withPoint)) this.marks.add(',');
    else if (Number.isNaN(withComma)) this.marks.add('.');
    else if (withPoint !== withComma) {
      this.doubtful.push({ line, text, row, readings: { '.': withPoint, ',': withComma } });
    } else if (!unit) this.wholePeak = Math.max(this.wholePeak, value);
    if (!unit && value > (this.values[this.barePeak?.row ?? -1] ?? 0)) this.barePeak = { line, text, row };
  }

  /** `otherMarks` is what the rest of the file suggests, for a column that proves nothing itself. */
  finish(otherMarks: ReadonlySet<DecimalMark>, separator: string): number[] {
    const marks = this.marks.size > 0 ? this.marks : otherMarks;
    for (const cell of this.doubtful) this.values[cell.row] = this.settle(cell, marks, separator);
    const peak = this.values[this.barePeak?.row ?? -1] ?? 0;
    const isUnlikely = this.resource === 'cpu' ? peak > MOST_BARE_CORES : peak < LEAST_BARE_BYTES;
    if (this.barePeak && this.column.scale === undefined && isUnlikely)
      throw this.error(this.barePeak, `has no unit: name the column ${TITLES[this.resource]}`);
    return this.values;
  }

  /** After `finish`: doubts a decimal mark, or a unit, as when the `m` and `Mi` of `kubectl top` were cut off. */
  warning(): string | undefined {
    const { barePeak, seemsGrouped, firstKilobytes, resource, column, values } = this;
    if (seemsGrouped) {
      const cure = `if its mark is for thousands, write ${withoutMark(seemsGrouped)}`;
      return this.error(seemsGrouped, `is read as having decimals: ${cure}`).message;
    }
    const peak = values.reduce((most, value) => Math.max(most, value), 0);
    if (firstKilobytes && peak < LEAST_BARE_BYTES) {
      const cause = 'is read as kilobytes: if K means thousands, write the number in full';
      return this.error(firstKilobytes, cause).message;
    }
    if (!barePeak) return undefined;
    const mayBeCut = column.scale === undefined || column.title === KUBECTL_CPU_TITLE;
    const isAllWhole = mayBeCut && peak > 1 && values.every(Number.isInteger);
    const leastBytes = column.scale === undefined ? LEAST_LIKELY_BARE_BYTES : LEAST_BARE_BYTES;
    if (resource === 'cpu' ? peak <= MOST_LIKELY_CORES && !isAllWhole : peak >= leastBytes) return undefined;
    const amount = `${Math.round(values[barePeak.row] ?? 0)} ${resource === 'cpu' ? 'cores' : 'bytes'}`;
    const cure = `name the column for its unit, like ${(column.scale === 1 ? OTHER_TITLES : TITLES)[resource]}`;
    return this.error(barePeak, `is read as ${amount}: if that is wrong, ${cure}`).message;
  }

  private settle(cell: DoubtfulCell, marks: ReadonlySet<DecimalMark>, separator: string): number {
    const [mark = this.usualMark(cell, separator), rival] = marks;
    const isBelievable = mark && (this.resource !== 'cpu' || cell.readings[mark] < BEYOND_BELIEF.cpu);
    if (!isBelievable || rival) {
      const fraction = cell.text.replace(',', '.').replace(/\.\d{3}/, '$&0');
      const cure = `write ${fraction} or ${withoutMark(cell)}`;
      throw this.error(cell, `is ambiguous, as its mark may be for decimals or thousands: ${cure}`);
    }
    if (marks.size === 0 && this.looksGrouped(cell, mark)) this.seemsGrouped ??= cell;
    return cell.readings[mark];
  }

  /** As `1.500` does beside `980`: with its mark taken for decimals, it is further from the whole numbers. */
  private looksGrouped({ readings }: DoubtfulCell, mark: DecimalMark): boolean {
    const grouped = readings[mark === '.' ? ',' : '.'];
    return grouped < BEYOND_BELIEF[this.resource] && this.wholePeak ** 2 > grouped * readings[mark];
  }

  /** Where the comma is the decimal mark, spreadsheets separate with semicolons or tabs, and group with points. */
  private usualMark({ text, readings }: DoubtfulCell, separator: string): DecimalMark | undefined {
    if (!text.includes('.')) return separator === ';' ? ',' : undefined;
    const mayGroup = [';', '\t'].includes(separator) && readings[','] < BEYOND_BELIEF[this.resource];
    return mayGroup ? undefined : '.';
  }

  private scaleOf(unit: string, cell: Cell): number {
    const { scale: stated } = this.column;
    const isInKilobytes = stated === 1000 || stated === 1024;
    if (stated !== undefined && !isInKilobytes && SHORT_THOUSANDS[this.resource].test(cell.text))
      return 1000 * stated;
    if (this.resource === 'memory' && stated !== undefined && unit === 'K') this.firstKilobytes ??= cell;
    // To Kubernetes, 512m of memory is half a byte, and 2M of CPU two million cores.
    const isSlip = unit === (this.resource === 'memory' ? 'm' : 'M');
    const scale = this.resource === 'cpu' && unit === 'u' ? 1e-6 : unitScale(this.resource, unit);
    if (scale !== undefined && !isSlip) return scale;
    throw this.error(cell, `has an ambiguous or unknown unit: write one like ${EXAMPLES[this.resource]}`);
  }

  private error({ line, text }: Cell, cause: string): TraceError {
    return errorAt(line, `${quoted(text)} in column ${quoted(this.column.title)} ${cause}`);
  }
}

function withoutMark({ text }: Cell): string {
  return text.replace(/[.,]/, '');
}

function read(digits: string, mark: DecimalMark): number {
  if (digits === '' || !SYNTAX[mark].test(digits)) return NaN;
  return Number(mark === '.' ? digits.replace(/[,' ]/g, '') : digits.replace(/[.' ]/g, '').replace(',', '.'));
}
