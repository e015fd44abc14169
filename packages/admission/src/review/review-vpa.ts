import { ADMISSION_ANNOTATIONS } from '@snug/core/annotations';
import type { FeatureGates, Vpa } from '@snug/core/api';
import { validateVpa, type Cause } from '@snug/core/validation';
import { isAtLeastVersion, targetKey, type Status, type Targets } from '@snug/kube';
import { CANARY_PREFIX } from '@snug/kube/canary';
import { pause } from '@snug/runtime';
import type { PatchOperation, ReviewRequest, Verdict } from './protocol.ts';

const CATCH_UP_MS = 800;
const CATCH_UP_POLL_MS = 5;
const MOST_FINDINGS = 50;

export async function reviewVpa(
  request: ReviewRequest,
  targets: Targets,
  gates: FeatureGates,
): Promise<Verdict> {
  if (request.operation === 'DELETE') return {};
  const validation = validateVpa(request.object, {
    gates,
    old: request.oldObject,
    containerNamesOf: (vpa) => containerNamesOf(vpa, targets),
  });
  const warnings = validation.warnings.slice(0, MOST_FINDINGS);
  const causes = validation.causes.slice(0, MOST_FINDINGS);
  if (causes.length > 0) return { warnings, denial: invalid(request.name ?? '', causes) };

  const vpa = request.object as Partial<Vpa>;
  const awaited = request.dryRun ? vpa.metadata?.annotations?.[ADMISSION_ANNOTATIONS.canary.key] : undefined;
  if (awaited && !(await catchesUp(targets, request.namespace ?? '', awaited))) {
    const why = targets.vpas.problem ?? 'its cache is behind, or it does not watch this namespace';
    return {
      denial: { code: 409, reason: 'Conflict', message: `the webhook has not seen VPA ${awaited}: ${why}` },
    };
  }
  return { warnings, patch: [...defaults(vpa), ...(request.dryRun ? canaryAnswer(vpa) : [])] };
}

function canaryAnswer({ metadata }: Partial<Vpa>): PatchOperation[] {
  if (metadata?.generateName !== CANARY_PREFIX) return [];
  const value = { ...metadata.annotations, [ADMISSION_ANNOTATIONS.canaryAnswered.key]: 'true' };
  return [{ op: 'add', path: '/metadata/annotations', value }];
}

function defaults({ spec }: Partial<Vpa>): PatchOperation[] {
  if (!spec || spec.updatePolicy?.updateMode) return [];
  return [{ op: 'add', path: '/spec/updatePolicy', value: { ...spec.updatePolicy, updateMode: 'Recreate' } }];
}

/** The updater evicts once its canary is back, and the replacement must not be sized from an older VPA. */
async function catchesUp({ vpas }: Targets, namespace: string, awaited: string): Promise<boolean> {
  const versions = awaited.split(',').map((entry) => entry.split('@'));
  const isSeen = ([name = '', version]: string[]): boolean => {
    const vpa = vpas.get(name.includes('/') ? name : `${namespace}/${name}`);
    return isAtLeastVersion(vpa?.metadata.resourceVersion, version);
  };
  const deadlineMs = performance.now() + CATCH_UP_MS;
  while (!versions.every(isSeen)) {
    if (performance.now() > deadlineMs) return false;
    await pause(CATCH_UP_POLL_MS);
  }
  return true;
}

function containerNamesOf(vpa: Vpa, { owners }: Targets): string[] | undefined {
  const spec = owners.workloads.get(targetKey(vpa) ?? '')?.template?.spec;
  return spec && [...spec.containers, ...(spec.initContainers ?? [])].map(({ name }) => name);
}

function invalid(name: string, causes: Cause[]): Status {
  const lines = causes.map(({ field, message }) => `${field}: ${message}`);
  const list = lines.length === 1 ? lines[0] : `[${lines.join(', ')}]`;
  const details = { name, group: 'autoscaling.k8s.io', kind: 'VerticalPodAutoscaler', causes };
  const message = `${details.kind}.${details.group} ${JSON.stringify(name)} is invalid: ${list}`;
  return { code: 422, reason: 'Invalid', message, details };
}
