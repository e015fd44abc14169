import { pino, type Logger } from 'pino';
import { describeError } from './errors.ts';

export type { Logger };
export type LogLevel = 'debug' | 'info' | 'warn' | 'error' | 'silent';

/** One JSON object a line on stderr. Pass errors as `{ err }`, and keep the message fixed. */
export function createLogger(role: string, level: LogLevel): Logger {
  return pino(
    {
      level,
      base: { role },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Libraries attach commands and connection options, passwords included, to their errors.
      serializers: { err: (error: unknown) => (level === 'debug' ? withStack(error) : describeError(error)) },
    },
    process.stderr,
  );
}

function withStack(error: unknown): string {
  return error instanceof Error ? `${describeError(error)}\n${error.stack}` : describeError(error);
}
