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
  const known = knownAmong(findings.causes, before?.findings.causes ?? []);
  return {
    causes: findings.causes.filter((cause) => !known.has(cause)),
    warnings: [
      ...[...known].map(lineOf),
      ...findings.warnings,
      ...(vpa ? ANNOTATION_CHECKS.flatMap((check) => check(vpa)) : []),
    ],
  };
}

const lineOf = ({ field, message }: Cause): string => `${field}: ${message}`;

/** Each old fault excuses one: at its own place if it is still there, or else where its list entry has moved. */
function knownAmong(causes: readonly Cause[], oldCauses: readonly Cause[]): Set<Cause> {
  const known = new Set<Cause>();
  let unmatched = oldCauses;
  for (const keyOf of [lineOf, (cause: Cause): string => lineOf(cause).replace(/\[\d+\]/g, '')]) {
    const open = new Map<string, Cause[]>();
    for (const cause of causes.filter((each) => !known.has(each))) {
      const alike = open.get(keyOf(cause)) ?? [];
      open.set(keyOf(cause), alike);
      alike.push(cause);
    }
    unmatched = unmatched.filter((old) => {
      const match = open.get(keyOf(old))?.pop();
      if (match) known.add(match);
      return !match;
    });
  }
  return known;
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
