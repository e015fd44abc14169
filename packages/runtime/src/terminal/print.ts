import { fstatSync, writeFileSync } from 'node:fs';

/** Writes a command's result. Into a file, Node's own stream passes over a write that a full disk cuts short. */
export function print(text: string): void {
  const { fd, isTTY } = process.stdout;
  const target = fstatSync(fd);
  if (isTTY || !(target.isFile() || target.isCharacterDevice())) return void process.stdout.write(text);
  try {
    writeFileSync(fd, text);
  } catch (cause) {
    throw new Error('Cannot write the output', { cause });
  }
}
