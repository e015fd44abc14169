const CAUSE_LABELS = {
  FieldValueRequired: 'Required value',
  FieldValueInvalid: 'Invalid value',
  FieldValueTypeInvalid: 'Invalid value',
  FieldValueNotSupported: 'Unsupported value',
  FieldValueForbidden: 'Forbidden',
  FieldValueTooMany: 'Too many',
};
const LONGEST_SHOWN = 64;

/** As in a Kubernetes Status. */
export interface Cause {
  reason: keyof typeof CAUSE_LABELS;
  field: string;
  message: string;
}

export function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text;
}

/** Collects every problem of one object, in the API server's own form. */
export class Findings {
  readonly causes: Cause[] = [];
  readonly warnings: string[] = [];

  refuse(reason: Cause['reason'], field: string, detail: string): void {
    this.causes.push({ reason, field, message: `${CAUSE_LABELS[reason]}: ${detail}` });
  }

  warn(field: string, detail: string): void {
    this.warnings.push(`${field}: ${detail}`);
  }

  invalid(field: string, value: unknown, rule: string): void {
    this.refuse('FieldValueInvalid', field, `${shown(value)}: ${rule}`);
  }

  expectOneOf(field: string, value: string | undefined, choices: readonly string[]): void {
    if (value === undefined || choices.includes(value)) return;
    const supported = choices.map(shown).join(', ');
    this.refuse('FieldValueNotSupported', field, `${shown(value)}: supported values: ${supported}`);
  }

  expectAtLeast(field: string, value: number | undefined, least: number): void {
    if (value !== undefined && value < least) this.invalid(field, value, `must be at least ${least}`);
  }
}
