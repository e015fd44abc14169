/** A note is worth knowing, and does not fail the check. */
export type Finding =
  | { level: 'ok'; message: string }
  | { level: 'note' | 'problem'; message: string; cure: string; unchecked?: true };

export function ok(message: string): Finding {
  return { level: 'ok', message };
}

export function note(message: string, cure: string): Finding {
  return { level: 'note', message, cure };
}

export function problem(message: string, cure: string): Finding {
  return { level: 'problem', message, cure };
}

export function notChecked(cause: string): Finding {
  const cure = "Use a cluster administrator's kubeconfig.";
  return { level: 'note', message: `Not checked: ${cause}.`, cure, unchecked: true };
}

export function isUnchecked(finding: Finding): boolean {
  return finding.level === 'note' && !!finding.unchecked;
}

export function orElse(findings: Finding[], allIsWell: string): Finding[] {
  return findings.length > 0 ? findings : [ok(allIsWell)];
}
