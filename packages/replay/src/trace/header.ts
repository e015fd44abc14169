import Papa from 'papaparse';
import { errorAt, quoted, TraceError } from './trace.ts';

export const COLUMN_KINDS = ['time', 'cpu', 'memory'] as const;
export type ColumnKind = (typeof COLUMN_KINDS)[number];

export interface Column {
  index: number;
  title: string;
  /** Milliseconds, cores or bytes per written unit. Undefined when the file states no unit. */
  scale: number | undefined;
}

export interface Header {
  line: number;
  separator: string;
  width: number;
  columns: Record<ColumnKind, Column>;
  /** The column with the day, when the time column may hold only the clock. */
  dateIndex: number | undefined;
  /** The columns that name a pod or a container. */
  nameIndexes: number[];
}

export const MOST_TITLE_LINES = 100;
const SEPARATORS = [',', ';', '\t', '|', ' '];
const USUAL_TITLES = { time: 'timestamp', cpu: 'cpu_cores', memory: 'memory_bytes' };
const TITLES: Record<ColumnKind, RegExp> = {
  time: /^(?:unix|epoch)?(?:timestamp|datetime|time|date|ts|epoch)(?:utc|unix|iso)?(.*)$/,
  cpu: /^(?:cpu|(?=(?:milli)?cores$))(?:usage|used|use)?(.*)$/,
  memory: /^(?:memory|mem|ram)(?:usage|used|use)?(?:workingset|wss)?(.*)$/,
};
const RENAME = 'rename the one that is meant, with its own unit, like cpu_millicores or memory_mib';
// Renamed, these would give wrong figures.
const MISLEADING_TITLES = [
  { form: /%|percent|pct/i, cure: 'a percentage does not say of what, so export amounts' },
  { form: /cpu.*(?:seconds|time)/i, cure: 'CPU time is a counter, so export its rate, in cores' },
  {
    form: /(?:cpu|mem).*utili[sz]/i,
    cure: 'utilisation is often a percentage, so rename it only if it holds amounts',
  },
];
const NAME_TITLE = /^(?:name|(?:pod|container)(?:name)?)$/;
const UNITS: Record<ColumnKind, Map<string, number>> = {
  time: unitTable({
    's sec seconds': 1000,
    'ms millis milliseconds': 1,
    'us microseconds': 1e-3,
    'ns nanoseconds': 1e-6,
  }),
  cpu: unitTable({
    'core cores vcpu vcpus': 1,
    'm milli millicore millicores millicpu mcores mcpu': 0.001,
    'u ucores microcores': 1e-6,
    'n ncores nanocores': 1e-9,
  }),
  memory: unitTable({
    'b byte bytes': 1,
    'k kb kilobytes': 1e3,
    'm mb megabytes': 1e6,
    'g gb gigabytes': 1e9,
    'ki kib kibibytes': 2 ** 10,
    'mi mib mebibytes': 2 ** 20,
    'gi gib gibibytes': 2 ** 30,
    'ti tib': 2 ** 40,
  }),
};

// Not for titles, where `Date hour` is no column of times.
const LONG_TIME_UNITS = unitTable({
  'min mins minute minutes': 60_000,
  'h hr hrs hour hours': 3_600_000,
  'd day days': 86_400_000,
});

function unitTable(spellings: Record<string, number>): Map<string, number> {
  return new Map(
    Object.entries(spellings).flatMap(([names, scale]) => names.split(' ').map((name) => [name, scale])),
  );
}

function simplified(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/μ/g, 'u')
    .replace(/[^a-z0-9%]/g, '');
}

export function unitScale(kind: ColumnKind, unit: string): number | undefined {
  return (
    UNITS[kind].get(simplified(unit)) ?? (kind === 'time' ? LONG_TIME_UNITS.get(simplified(unit)) : undefined)
  );
}

/** Finds the line that names all three columns, and with it the separator. A title may name them too, so the last before the data counts. */
export function findHeader(lines: string[]): Header {
  let nearest: { line: number; missing: ColumnKind[]; titles: string[] } | undefined;
  let unalignedLine: number | undefined;
  for (const [index, text] of lines.slice(0, MOST_TITLE_LINES).entries()) {
    for (const separator of SEPARATORS) {
      const titles = cellsOf(text, separator);
      const line = index + 1;
      const missing = COLUMN_KINDS.filter((kind) => candidates(kind, titles).length === 0);
      // Words between spaces are more often a title than a header.
      const mayBeProse = separator === ' ' && titles.length > COLUMN_KINDS.length;
      if (mayBeProse && !headsNumbers(titles, lines.slice(line))) {
        if (missing.length === 0) unalignedLine ??= line;
        continue;
      }
      if (missing.length === 0) {
        if (startsWithHeader(lines.slice(line))) break;
        return headerOf(alignedTitles(titles, lines.slice(line), separator), separator, line);
      }
      const isNearer = nearest
        ? missing.length < nearest.missing.length
        : missing.length < COLUMN_KINDS.length || headsRow(titles, lines[line] ?? '', separator);
      if (isNearer) nearest = { line, missing, titles };
    }
  }
  if (lines.every((text) => text.trim() === '')) throw new TraceError('the file is empty');
  if (!nearest && unalignedLine)
    throw errorAt(
      unalignedLine,
      'the rows below do not line up with this header: give each word of a row a title',
    );
  if (!nearest) {
    throw errorAt(
      1,
      `no header in the first ${MOST_TITLE_LINES} lines: add timestamp,cpu_cores,memory_bytes`,
    );
  }
  const wanted = nearest.missing.map((kind) => USUAL_TITLES[kind]).join(' or ');
  const found = nearest.titles.slice(0, 8).map(quoted).join(', ');
  const cure = cureFor(nearest.missing, nearest.titles);
  throw errorAt(nearest.line, `the header has no ${wanted} column, only ${found}: ${cure}`);
}

function cureFor(missing: ColumnKind[], titles: string[]): string {
  const isOfFoundKind = (title: string): boolean =>
    (!missing.includes('cpu') && /cpu/i.test(title)) || (!missing.includes('memory') && /mem/i.test(title));
  const open = titles.filter((title) => !isOfFoundKind(title));
  return MISLEADING_TITLES.find(({ form }) => open.some((title) => form.test(title)))?.cure ?? RENAME;
}

/** Whether a row is the header of a second export. One with other columns or units is refused. */
export function repeatsHeader({ columns, line: firstLine }: Header, cells: string[], line: number): boolean {
  const titleOf = (kind: ColumnKind): string => simplified(cells[columns[kind].index] ?? '');
  const same = COLUMN_KINDS.filter((kind) => titleOf(kind) === simplified(columns[kind].title));
  if (same.length === COLUMN_KINDS.length) return true;
  if (!namesAllColumns(cells)) return false;
  throw errorAt(
    line,
    `a second header differs from that of line ${firstLine}: give both the same columns and units`,
  );
}

/** Whether one of these lines names all three columns, before any holds numbers or units in two fields. */
function startsWithHeader(lines: string[]): boolean {
  for (const text of lines.slice(0, MOST_TITLE_LINES)) {
    const splits = SEPARATORS.map((separator) => cellsOf(text, separator));
    if (splits.some((cells) => cells.filter(isNumberOrUnit).length >= 2)) return false;
    // Words between spaces are more often a title.
    const fielded = splits.filter((_, index) => SEPARATORS[index] !== ' ');
    if (!text.startsWith('#') && fielded.some(namesAllColumns)) return true;
  }
  return false;
}

function namesAllColumns(cells: string[]): boolean {
  return COLUMN_KINDS.every((kind) => candidates(kind, cells).length > 0);
}

function isNumberOrUnit(cell: string): boolean {
  return /^\s*[\d.]/.test(cell) || COLUMN_KINDS.some((kind) => UNITS[kind].has(cell.trim().toLowerCase()));
}

function cellsOf(text: string, separator: string): string[] {
  const cells = Papa.parse<string[]>(text, { delimiter: separator }).data[0] ?? [];
  return separator === ' ' ? cells.filter(Boolean) : cells;
}

/** R's `write.table` and a printed data frame start each row with its number, which has no title. */
function alignedTitles(titles: string[], linesBelow: string[], separator: string): string[] {
  return numbersItsRows(titles, linesBelow, separator) ? ['', ...titles] : titles;
}

function numbersItsRows(titles: string[], linesBelow: string[], separator: string): boolean {
  const texts = linesBelow
    .slice(0, MOST_TITLE_LINES)
    .filter((text) => text.trim() !== '')
    .slice(0, 2);
  const rows = texts.map((text) => cellsOf(text, separator));
  const hasOneMore = (cells: string[]): boolean => cells.length === titles.length + 1 && cells.at(-1) !== '';
  if (rows.length === 0 || !rows.every(hasOneMore)) return false;
  if (texts.every((text) => /^"\d{1,7}"/.test(text))) return true;
  // Under commas, the extra field may as well come from a decimal comma.
  return separator !== ',' && ['0 1', '1 2'].includes(rows.map(([first]) => first).join(' '));
}

/** Whether these are words above a row of numbers, as titles in another language are. */
function headsRow(titles: string[], lineBelow: string, separator: string): boolean {
  if (separator === ' ' || titles.length < COLUMN_KINDS.length || titles.some(isNumberOrUnit)) return false;
  const cells = cellsOf(lineBelow, separator);
  return cells.length === titles.length && cells.filter(isNumberOrUnit).length >= COLUMN_KINDS.length;
}

/** Whether the next row with more than a time has a number below each of the three titles. */
function headsNumbers(titles: string[], linesBelow: string[]): boolean {
  const cells = cellsOf(linesBelow.find((text) => text.trim().includes(' ')) ?? '', ' ');
  const aligned = alignedTitles(titles, linesBelow, ' ');
  return COLUMN_KINDS.every((kind) =>
    candidates(kind, aligned).some(({ index }) => /^[\d.]/.test(cells[index] ?? '')),
  );
}

function headerOf(titles: string[], separator: string, line: number): Header {
  const plain = titles.map(simplified);
  const dateIndex = plain.includes('date') && plain.includes('time') ? plain.indexOf('date') : undefined;
  const others = titles.map((title, index) => (index === dateIndex ? '' : title));
  const pick = (kind: ColumnKind): Column => onlyColumn(kind, others, line);
  return {
    line,
    separator,
    width: titles.length,
    columns: { time: pick('time'), cpu: pick('cpu'), memory: pick('memory') },
    dateIndex,
    nameIndexes: plain.flatMap((title, index) => (NAME_TITLE.test(title) ? [index] : [])),
  };
}

function candidates(kind: ColumnKind, titles: string[]): Column[] {
  return titles.flatMap((title, index) => {
    const unit = TITLES[kind].exec(simplified(title))?.[1];
    if (unit === undefined || (unit !== '' && !UNITS[kind].has(unit))) return [];
    return [{ index, title: title.trim(), scale: UNITS[kind].get(unit) }];
  });
}

function onlyColumn(kind: ColumnKind, titles: string[], line: number): Column {
  const all = candidates(kind, titles);
  const usual = all.filter(({ title }) => simplified(title) === simplified(USUAL_TITLES[kind]));
  const [column, rival] = usual.length > 0 ? usual : all;
  if (column && !rival) return column;
  const names = all.map(({ title }) => quoted(title)).join(' and ');
  throw errorAt(line, `${names} could each be the ${kind} column: keep one, named ${USUAL_TITLES[kind]}`);
}
