import { execFile } from 'node:child_process';
import type { ExecFileOptions } from 'node:child_process';
import { basename } from 'node:path';

const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;

export interface RunOptions extends ExecFileOptions {
  input?: string;
}

/** Runs a program to its end and gives its output. A failure's message ends with the program's last words. */
export function run(
  program: string,
  args: string[],
  { input, ...options }: RunOptions = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const settings = { maxBuffer: MOST_OUTPUT_BYTES, ...options, encoding: 'utf8' } as const;
    const child = execFile(program, args, settings, (cause, stdout, stderr) => {
      if (!cause) return resolve(stdout);
      const said = lastLines(stderr || stdout, 15) || cause.message;
      reject(new Error(`${basename(program)} ${args[0] ?? ''} failed: ${said}`, { cause }));
    });
    // A program may end without reading its input.
    child.stdin?.on('error', () => {}).end(input);
  });
}

export function lastLines(text: string, count: number): string {
  return text.trimEnd().split('\n').slice(-count).join('\n');
}
