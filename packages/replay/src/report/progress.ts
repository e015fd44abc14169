const BAR_WIDTH = 30;
const REDRAW_MS = 100;

/** A bar on standard error, drawn only on a terminal. */
export class ProgressBar {
  private done = 0;
  private drawnMs = 0;
  private readonly total: number;
  private readonly output: NodeJS.WriteStream;

  constructor(total: number, output: NodeJS.WriteStream = process.stderr) {
    this.total = total;
    this.output = output;
  }

  advance(amount: number, label: string): void {
    this.done += amount;
    if (!this.output.isTTY || Date.now() - this.drawnMs < REDRAW_MS) return;
    this.drawnMs = Date.now();
    const share = Math.min(1, this.done / Math.max(1, this.total));
    const bar = '#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
    const line = `[${bar}] ${Math.round(share * 100)}% ${label}`;
    this.output.write(`\r\x1b[K${line.slice(0, (this.output.columns || 80) - 1)}`);
  }

  clear(): void {
    if (this.drawnMs > 0) this.output.write('\r\x1b[K');
    this.drawnMs = 0;
  }
}
