/** A note is worth knowing, and does not fail the check. */
export type Finding =
  | { level: 'ok'; message: string }
  | { level: 'note' | 'problem'; message: string; cure: string };

export function ok(message: string): Finding {
  return { level: 'ok', message };
}

export function note(message: string, cure: string): Finding {
  return { level: 'note', message, cure };
}

export function problem(message: string, cure: string): Finding {
  return { level: 'problem', message, cure };
}

export function orElse(findings: Finding[], allIsWell: string): Finding[] {
  return findings.length > 0 ? findings : [ok(allIsWell)];
}

/** "a, b, c and 4 more". */
export function someOf(names: readonly string[], most = 3): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}
