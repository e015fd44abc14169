import type { ContainerPolicy } from '../api/index.ts';
import { amountOf, amountsOf, parseQuantity, RESOURCES, unitDoubts } from '../units/index.ts';
import { checkAmount, checkBoost, checkResourceNames } from './fields.ts';
import { shown, type Findings } from './findings.ts';

export function checkContainerPolicies(
  findings: Findings,
  policies: ContainerPolicy[],
  containerNames: readonly string[] | undefined,
): void {
  const seen = new Set<string>();
  for (const [index, policy] of policies.entries()) {
    const path = `spec.resourcePolicy.containerPolicies[${index}]`;
    const name = policy.containerName;
    if (!name) findings.refuse('FieldValueRequired', `${path}.containerName`, 'write a name, or * for all');
    else if (seen.has(name)) {
      const counted = name === '*' ? 'last' : 'first';
      findings.warn(`${path}.containerName`, `${shown(name)} is repeated; only the ${counted} entry counts`);
    } else if (name !== '*' && containerNames && !containerNames.includes(name)) {
      const present = containerNames.join(', ');
      findings.warn(`${path}.containerName`, `the target's template has no ${shown(name)}, only ${present}`);
    }
    if (name) seen.add(name);
    checkControls(findings, path, policy);
    checkBounds(findings, path, policy);
    checkTuning(findings, path, policy);
    checkBoost(findings, `${path}.startupBoost`, policy.startupBoost);
  }
}

function checkControls(findings: Findings, path: string, policy: ContainerPolicy): void {
  const { mode, controlledValues, controlledResources } = policy;
  findings.expectOneOf(`${path}.mode`, mode, ['Auto', 'Off']);
  findings.expectOneOf(`${path}.controlledValues`, controlledValues, ['RequestsAndLimits', 'RequestsOnly']);
  if (mode === 'Off' && controlledValues === 'RequestsAndLimits') {
    findings.refuse('FieldValueForbidden', `${path}.controlledValues`, 'leave it out when the mode is Off');
  }
  checkResourceNames(findings, `${path}.controlledResources`, controlledResources);
}

function checkBounds(findings: Findings, path: string, policy: ContainerPolicy): void {
  for (const bound of ['minAllowed', 'maxAllowed'] as const) {
    for (const [resource, text] of Object.entries(policy[bound] ?? {})) {
      const field = `${path}.${bound}[${resource}]`;
      checkAmount(findings, field, resource, text);
      // A maximum of 100 cores is a way to say "any".
      if (/^\d+$/.test(String(text)) && (bound === 'minAllowed' || resource === 'memory'))
        for (const doubt of unitDoubts(amountsOf({ [resource]: text }))) findings.warn(field, doubt);
      if (!RESOURCES.some((known) => known === resource)) {
        findings.warn(field, 'has no effect; only cpu and memory, in lower case, are sized');
      }
    }
  }
  for (const resource of RESOURCES) {
    const [min, max] = [policy.minAllowed?.[resource], policy.maxAllowed?.[resource]];
    if (min !== undefined && max !== undefined && parseQuantity(max).nanos < parseQuantity(min).nanos) {
      findings.invalid(`${path}.maxAllowed[${resource}]`, max, `must not be below minAllowed (${min})`);
    }
  }
}

function checkTuning(findings: Findings, path: string, policy: ContainerPolicy): void {
  const { oomBumpUpRatio: ratio, oomMinBumpUp: least } = policy;
  if (ratio !== undefined && (amountOf('cpu', ratio) ?? 0) < 1000) {
    findings.invalid(`${path}.oomBumpUpRatio`, ratio, 'must be at least 1');
  }
  if (least !== undefined && parseQuantity(least).nanos < 0n) {
    findings.invalid(`${path}.oomMinBumpUp`, least, 'must not be negative');
  }
  for (const field of ['memoryAggregationIntervalSeconds', 'memoryAggregationIntervalCount'] as const) {
    findings.expectAtLeast(`${path}.${field}`, policy[field], 1);
  }
}
