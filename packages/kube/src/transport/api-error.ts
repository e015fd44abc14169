import { parseJson } from '@snug/core/api';

export interface StatusCause {
  reason?: string;
  message?: string;
  field?: string;
}

export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; causes?: StatusCause[] };
}

const LONGEST_BODY_SHOWN = 300;

/** The API server answered, and refused. */
export class ApiError extends Error {
  constructor(
    action: string,
    readonly code: number,
    readonly status: Status,
    readonly retryAfterMs?: number,
  ) {
    super(`${action}: ${code} ${status.message ?? ''}${cureFor(action, code, status)}`);
  }
}

export function hasStatusCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** Tells the API server's 504 for a version that is yet to come from a gateway's timeout. */
export function isVersionTooLarge(error: unknown): boolean {
  const causes = hasStatusCode(error, 504) ? error.status.details?.causes : undefined;
  return causes?.some(({ reason }) => reason === 'ResourceVersionTooLarge') === true;
}

/** Throttling and proxies answer in plain text. */
export function readStatus(body: string): Status {
  const parsed = parseJson(body);
  if (parsed && typeof parsed === 'object') return parsed;
  return { message: body.trim().slice(0, LONGEST_BODY_SHOWN) };
}

function cureFor(action: string, code: number, status: Status): string {
  const isKindMissing = code === 404 && !status.details?.name;
  if (isKindMissing && action.includes('/apis/autoscaling.k8s.io/')) {
    return '. The VPA CRDs are not installed: run `snug install`';
  }
  return code === 401 ? '. The credentials are wrong or have expired: check the kubeconfig' : '';
}

/** The API server turned the call down, so it has had no effect. After any other failure it may have had. */
export function wasTurnedDown(error: unknown): error is ApiError {
  return error instanceof ApiError && error.code < 500;
}
