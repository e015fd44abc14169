import { parseWithoutManagedFields, type Status } from '@snug/kube';

export interface ReviewRequest {
  uid: string;
  resource?: { group?: string; resource?: string };
  subResource?: string;
  namespace?: string;
  name?: string;
  operation?: string;
  dryRun?: boolean;
  object?: unknown;
  oldObject?: unknown;
}

export type PatchOperation = { op: 'add'; path: string; value: unknown } | { op: 'remove'; path: string };

export interface Verdict {
  patch?: PatchOperation[];
  warnings?: string[];
  denial?: Status;
  /** Snug could not do its part, and let the object through. */
  hasFailed?: boolean;
}

/** Undefined when the body is no AdmissionReview with a request. */
export function readReview(body: string): ReviewRequest | undefined {
  try {
    const request = (parseWithoutManagedFields(body) as { request?: ReviewRequest } | null)?.request;
    return typeof request?.uid === 'string' ? request : undefined;
  } catch {
    return undefined;
  }
}

export function subjectOf({ resource, subResource }: ReviewRequest): 'Pod' | 'VPA' | 'unknown' {
  if (subResource) return 'unknown';
  if (!resource?.group && resource?.resource === 'pods') return 'Pod';
  const isVpa = resource?.group === 'autoscaling.k8s.io' && resource.resource === 'verticalpodautoscalers';
  return isVpa ? 'VPA' : 'unknown';
}

export function formatReview(uid: string, { patch, warnings, denial }: Verdict): string {
  const hasPatch = !denial && patch !== undefined && patch.length > 0;
  const response = {
    uid,
    allowed: !denial,
    status: denial && { status: 'Failure', ...denial },
    warnings: warnings?.length ? warnings : undefined,
    patchType: hasPatch ? 'JSONPatch' : undefined,
    patch: hasPatch ? Buffer.from(JSON.stringify(patch)).toString('base64') : undefined,
  };
  return JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response });
}
