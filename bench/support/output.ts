export function seconds(durationMs: number): string {
  return `${(durationMs / 1000).toFixed(durationMs < 1000 ? 2 : 1)} s`;
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** In Markdown, ready for the manual. */
export function printTable(header: string[], rows: (string | number)[][]): void {
  const lines = [header, ...rows.map((row) => row.map(String))];
  const widths = header.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  for (const line of lines)
    console.log(`| ${line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`);
}

export function progress(text: string): void {
  console.error(`${new Date().toISOString().slice(11, 19)} ${text}`);
}

export async function elapsedMs(work: Promise<unknown>, startedMs = performance.now()): Promise<number> {
  await work;
  return performance.now() - startedMs;
}
