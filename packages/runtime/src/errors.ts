/** The command was called wrongly; the process exits with 2. */
export class UsageError extends Error {}

/** The message of an error, followed by those of its causes that it does not already hold. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A failed connection to a name with several addresses is an AggregateError without a message.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  const causeText = cause === undefined ? '' : describeError(cause);
  if (!error.message) return causeText || error.name;
  return error.message.includes(causeText) ? error.message : `${error.message}: ${causeText}`;
}

/** The `code` of a system error, such as `ECONNREFUSED`. */
export function errorCode(error: unknown): string | undefined {
  const code = error instanceof Error && 'code' in error ? error.code : undefined;
  return typeof code === 'string' ? code : undefined;
}
