import { hourOfDay, isoMs, TIME_CURE } from './time.ts';
import { errorAt, quoted, type TraceError } from './trace.ts';

const LOCAL_DATE = /^(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?:,? +(\d\d?)(:[\d:.,]+)(?: ?([ap])m)?)?$/i;

type Order = 'dayFirst' | 'monthFirst';

/** Dates as a spreadsheet saves them, such as `1/13/2025 9:00`. The whole column settles which number is the day. */
export class LocalDates {
  /** By line. */
  private readonly readings = new Map<number, Record<Order, number>>();
  private orders: Order[] = ['dayFirst', 'monthFirst'];
  private doubt: TraceError | undefined;

  /** A provisional time for this line, or undefined when the text has another form. */
  add(text: string, line: number): number | undefined {
    const match = LOCAL_DATE.exec(text);
    if (!match) return undefined;
    const [, first, mark, second, year = '', hour = '0', rest = ':00', half] = match;
    const hours = half ? hourOfDay(hour, half) : hour;
    const at = (month = '', day = ''): number =>
      isoMs(`${year.padStart(4, '20')}-${month}-${day} ${hours}${rest}`);
    // Where points divide a date, the day comes first.
    const reading = { dayFirst: at(second, first), monthFirst: mark === '.' ? NaN : at(first, second) };
    if (year.length === 2 && mark !== '.' && Number(first) > 12)
      throw errorAt(line, `${quoted(text)} is ambiguous, as day and year come in either order: ${TIME_CURE}`);
    this.orders = this.orders.filter((order) => !Number.isNaN(reading[order]));
    const [order] = this.orders;
    if (!order)
      throw errorAt(line, `${quoted(text)} is not a time, or not in the order of those above: ${TIME_CURE}`);
    this.doubt ??= errorAt(
      line,
      `${quoted(text)} is ambiguous, as day and month come in either order: ${TIME_CURE}`,
    );
    this.readings.set(line, reading);
    return reading[order];
  }

  /** Puts the final times in place of the provisional ones. */
  settle(timesMs: number[], lines: readonly number[]): void {
    const [order, rival] = this.orders;
    if (rival && this.doubt) throw this.doubt;
    for (const [row, line] of lines.entries()) {
      const reading = this.readings.get(line);
      if (order && reading) timesMs[row] = reading[order];
    }
  }
}
