import { stripVTControlCharacters } from 'node:util';

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => string;
  alignRight?: true;
}

const GAP = '   ';

/** Lines of aligned columns, as kubectl prints them. Cells may be coloured. */
export function tableLines<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string[] {
  const grid = [
    columns.map(({ heading }) => heading),
    ...rows.map((row) => columns.map(({ cell }) => cell(row))),
  ];
  return alignedLines(grid, (index) => columns[index]?.alignRight === true);
}

export function alignedLines(
  grid: readonly (readonly string[])[],
  isRightAligned: (column: number) => boolean = () => false,
): string[] {
  const widths: number[] = [];
  for (const cells of grid) {
    cells.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, widthOf(cell))));
  }
  const padded = (cell: string, index: number): string => {
    const padding = ' '.repeat((widths[index] ?? 0) - widthOf(cell));
    return isRightAligned(index) ? padding + cell : cell + padding;
  };
  return grid.map((cells) => cells.map(padded).join(GAP).trimEnd());
}

function widthOf(cell: string): number {
  return stripVTControlCharacters(cell).length;
}
