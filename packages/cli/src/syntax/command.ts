import type { FlagTable } from './flag.ts';
import type { Invocation } from './parse-arguments.ts';

/** 0: fine. 1: a finding or a failure. Wrong usage is a thrown `UsageError`, and exits with 2. */
export type ExitCode = 0 | 1;

export interface Command<Table extends FlagTable = FlagTable> {
  /** The positional arguments, for the usage line: `<vpa>`. A command without this refuses any. */
  arguments?: string;
  /** Accepts stray arguments, as upstream's binaries do. */
  ignoresArguments?: true;
  /** Shown by `--help` under the summary: examples, environment variables. */
  details?: string;
  flags: Table;
  /** Imports its heavy parts itself, so that `--help` stays quick. */
  run(invocation: Invocation<Table>): Promise<ExitCode>;
}

export function defineCommand<Table extends FlagTable>(command: Command<Table>): Command<Table> {
  return command;
}
