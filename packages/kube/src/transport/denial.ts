import { describeError } from '@snug/runtime';

const DENIAL = /(?:admission webhook "([^"]+)"|ValidatingAdmissionPolicy '([^']+)'.*) denied/;

/** The name of the webhook or the admission policy that turned a call down. */
export function denierOf(error: unknown): string | undefined {
  const [, webhook, policy] = DENIAL.exec(describeError(error)) ?? [];
  return webhook ?? policy;
}
