import { UPDATE_MODES, type FeatureGates, type Vpa, type VpaSpec } from '../api/index.ts';
import { ANNOTATION_CHECKS } from './annotation-checks.ts';
import { checkContainerPolicies } from './container-policies.ts';
import { checkBoost, checkResourceNames } from './fields.ts';
import { Findings, type Cause } from './findings.ts';
import { checkGates } from './gates.ts';
import { checkShape } from './shape.ts';

export interface ValidationContext {
  gates: FeatureGates;
  /** The stored object, on an update. */
  old?: unknown;
  /** The containers of the target's template, when it is known. */
  containerNamesOf?: (vpa: Vpa) => readonly string[] | undefined;
}

export interface Validation {
  /** Any cause refuses the object. */
  causes: Cause[];
  warnings: string[];
}

/**
 * A fault that the stored object already has is only a warning. It got in while no webhook was there,
 * and refusing it now would block every other change, down to a label or a finalizer.
 */
export function validateVpa(
  object: unknown,
  { gates, old, containerNamesOf }: ValidationContext,
): Validation {
  const before = old == null ? undefined : examine(old, gates);
  const { findings, vpa } = examine(object, gates, before?.vpa?.spec, containerNamesOf);
  const lineOf = ({ field, message }: Cause): string => `${field}: ${message}`;
  // An entry moves when one before it is added or removed.
  const placeless = (cause: Cause): string => lineOf(cause).replace(/\[\d+\]/g, '');
  const unmatched = new Map<string, number>();
  for (const line of before?.findings.causes.map(placeless) ?? [])
    unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  const known = new Set<Cause>();
  for (const cause of findings.causes) {
    const left = unmatched.get(placeless(cause)) ?? 0;
    if (left > 0) known.add(cause);
    unmatched.set(placeless(cause), left - 1);
  }
  return {
    causes: findings.causes.filter((cause) => !known.has(cause)),
    warnings: [
      ...[...known].map(lineOf),
      ...findings.warnings,
      ...(vpa ? ANNOTATION_CHECKS.flatMap((check) => check(vpa)) : []),
    ],
  };
}

function examine(
  object: unknown,
  gates: FeatureGates,
  oldSpec?: VpaSpec,
  containerNamesOf?: ValidationContext['containerNamesOf'],
): { findings: Findings; vpa?: Vpa } {
  const findings = new Findings();
  checkShape(findings, object);
  if (findings.causes.length > 0) return { findings };
  // To the API server, a null field is an absent one.
  const withoutNulls = JSON.stringify(object, (_, value: unknown) => value ?? undefined);
  const { metadata, spec } = JSON.parse(withoutNulls) as Partial<Vpa>;
  const vpa: Vpa = { metadata: metadata ?? { name: '' }, spec: spec ?? {} };

  checkTarget(findings, vpa.spec);
  checkUpdatePolicy(findings, vpa.spec.updatePolicy ?? {});
  const policies = vpa.spec.resourcePolicy?.containerPolicies;
  if (policies) checkContainerPolicies(findings, policies, containerNamesOf?.(vpa));
  checkBoost(findings, 'spec.startupBoost', vpa.spec.startupBoost);
  const recommenders = vpa.spec.recommenders?.length ?? 0;
  if (recommenders > 1) {
    findings.refuse('FieldValueTooMany', 'spec.recommenders', `${recommenders}: must have at most 1 item`);
  }
  checkGates(findings, vpa.spec, gates, oldSpec);
  return { findings, vpa };
}

function checkTarget(findings: Findings, { targetRef }: VpaSpec): void {
  if (!targetRef) return findings.refuse('FieldValueRequired', 'spec.targetRef', 'name the workload to size');
  for (const field of ['kind', 'name'] as const) {
    if (!targetRef[field])
      findings.refuse('FieldValueRequired', `spec.targetRef.${field}`, 'must not be empty');
  }
}

function checkUpdatePolicy(findings: Findings, policy: NonNullable<VpaSpec['updatePolicy']>): void {
  const path = 'spec.updatePolicy';
  findings.expectOneOf(`${path}.updateMode`, policy.updateMode, UPDATE_MODES);
  if (policy.updateMode === 'Auto') {
    findings.warn(
      `${path}.updateMode`,
      '"Auto" is deprecated; write "Recreate" (the same), "InPlaceOrRecreate" or "Initial"',
    );
  }
  findings.expectAtLeast(`${path}.minReplicas`, policy.minReplicas, 1);
  findings.expectAtLeast(`${path}.evictAfterOOMSeconds`, policy.evictAfterOOMSeconds, 1);
  for (const [index, { resources }] of (policy.evictionRequirements ?? []).entries()) {
    checkResourceNames(findings, `${path}.evictionRequirements[${index}].resources`, resources);
  }
}
