import { NO_GATES, type FeatureGates } from '@snug/core/api';

// Gates that older manifests still pass, for features that are always on or do not exist.
const GATES_WITHOUT_EFFECT = ['AllBeta', 'InPlaceOrRecreate'];

export function parseBoolean(text: string): boolean {
  if (/^(1|t|true)$/i.test(text)) return true;
  if (/^(0|f|false)$/i.test(text)) return false;
  throw new RangeError('write true or false');
}

/** Go's forms: a sign, `0x`, `0o`, `0b`, a leading zero for octal, and `_` between digits. */
export function parseIntegerLiteral(text: string): number {
  const [, sign, digits] = /^([+-]?)(\d\w*)$/.exec(text.trim()) ?? [];
  const literal = digits?.replaceAll(/(?<=[\da-fox])_(?=[\da-f])/gi, '').replace(/^0(?=\d)/, '0o');
  const value = /^(\d+|0[box].+)$/i.test(literal ?? '') ? Number(literal) : Number.NaN;
  if (!Number.isSafeInteger(value)) throw new RangeError('write a whole number');
  return sign === '-' ? 0 - value : value;
}

export function parseFloatLiteral(text: string): number {
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) ? Number(text) : Number.NaN;
  if (!Number.isFinite(value)) throw new RangeError('write a number without a unit, such as 250 or 0.15');
  return value;
}

export function parseFeatureGates(pairs: string[]): FeatureGates {
  const known = [...Object.keys(NO_GATES), 'AllAlpha'];
  const settings = new Map<string, boolean>();
  for (const pair of pairs) {
    const [written = '', value] = pair.split('=').map((part) => part.trim());
    const name = [...known, ...GATES_WITHOUT_EFFECT].find(
      (gate) => gate.toLowerCase() === written.toLowerCase(),
    );
    if (!name) throw new RangeError(`there is no gate ${written}; there are ${known.join(', ')}`);
    if (value === undefined) throw new RangeError(`write ${name}=true or ${name}=false`);
    settings.set(name, parseBoolean(value));
  }
  const isOn = (name: string): boolean => settings.get(name) ?? settings.get('AllAlpha') ?? false;
  return Object.fromEntries(Object.keys(NO_GATES).map((name) => [name, isOn(name)])) as FeatureGates;
}
