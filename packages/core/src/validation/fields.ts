// Checks of the fields that occur in more than one place of a VPA.
import { resourceNamed, type QuantityText, type StartupBoost } from '../api/index.ts';
import { NANOS_PER_UNIT, parseQuantity, RESOURCES } from '../units/index.ts';
import { shown, type Findings } from './findings.ts';

export function checkResourceNames(findings: Findings, path: string, names: string[] | undefined): void {
  for (const [index, name] of (names ?? []).entries()) {
    const resource = resourceNamed(name);
    if (!resource) findings.expectOneOf(`${path}[${index}]`, name, RESOURCES);
    else if (resource !== name) {
      findings.warn(`${path}[${index}]`, `${shown(name)} is read as "${resource}"; write it in lower case`);
    }
  }
}

export function checkAmount(findings: Findings, path: string, resource: string, text: QuantityText): void {
  const { nanos } = parseQuantity(text);
  if (nanos < 0n) findings.invalid(path, text, 'must not be negative');
  else if (resource === 'cpu' && nanos % (NANOS_PER_UNIT / 1000n) !== 0n) {
    findings.invalid(path, text, 'must be a whole number of millicores');
  } else if (resource === 'memory' && nanos % NANOS_PER_UNIT !== 0n) {
    const hint = String(text).endsWith('m') ? ' (m means a thousandth: use Mi or M)' : '';
    findings.invalid(path, text, `must be a whole number of bytes${hint}`);
  }
}

export function checkBoost(findings: Findings, path: string, boost: StartupBoost | undefined): void {
  if (!boost) return;
  if (!boost.cpu) return findings.warn(path, 'has no cpu, and so boosts nothing');
  const { type, factor, quantity, durationSeconds } = boost.cpu;
  const require = (field: string, detail: string): void =>
    findings.refuse('FieldValueRequired', `${path}.cpu.${field}`, detail);
  if (!type) require('type', 'write Factor or Quantity');
  else findings.expectOneOf(`${path}.cpu.type`, type, ['Factor', 'Quantity']);
  if (type === 'Factor' && factor === undefined) require('factor', 'the type Factor needs it');
  if (type === 'Quantity' && quantity === undefined) require('quantity', 'the type Quantity needs it');
  findings.expectAtLeast(`${path}.cpu.factor`, factor, 1);
  findings.expectAtLeast(`${path}.cpu.durationSeconds`, durationSeconds, 0);
  if (quantity !== undefined) checkAmount(findings, `${path}.cpu.quantity`, 'cpu', quantity);
}
