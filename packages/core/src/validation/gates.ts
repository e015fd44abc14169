import { PER_VPA_FIELDS, type FeatureGates, type VpaSpec } from '../api/index.ts';
import type { Findings } from './findings.ts';

interface GatedUse {
  gate: keyof FeatureGates;
  field: string;
}

/** A gate counts as on for an object that already used it, so that turning it off strands nobody. */
export function checkGates(findings: Findings, spec: VpaSpec, gates: FeatureGates, oldSpec?: VpaSpec): void {
  const usedBefore = new Set(gatedUses(oldSpec ?? {}).map(({ gate }) => gate));
  for (const { gate, field } of gatedUses(spec)) {
    if (gates[gate] || usedBefore.has(gate)) continue;
    findings.refuse('FieldValueForbidden', field, `needs --feature-gates=${gate}=true on Snug's processes`);
  }
}

function gatedUses({ updatePolicy, resourcePolicy, startupBoost }: VpaSpec): GatedUse[] {
  const uses: GatedUse[] = [];
  const note = (isUsed: boolean, gate: GatedUse['gate'], field: string): void => {
    if (isUsed) uses.push({ gate, field: `spec.${field}` });
  };
  note(updatePolicy?.updateMode === 'InPlace', 'InPlace', 'updatePolicy.updateMode');
  note(updatePolicy?.evictAfterOOMSeconds !== undefined, 'PerVPAConfig', 'updatePolicy.evictAfterOOMSeconds');
  note(startupBoost !== undefined, 'CPUStartupBoost', 'startupBoost');
  for (const [index, policy] of (resourcePolicy?.containerPolicies ?? []).entries()) {
    const path = `resourcePolicy.containerPolicies[${index}]`;
    note(policy.startupBoost !== undefined, 'CPUStartupBoost', `${path}.startupBoost`);
    for (const field of PER_VPA_FIELDS) note(policy[field] !== undefined, 'PerVPAConfig', `${path}.${field}`);
  }
  return uses;
}
