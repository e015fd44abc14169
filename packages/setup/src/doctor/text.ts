import { counted, paint, printable, type Style } from '@snug/runtime/terminal';
import type { Diagnosis } from './doctor.ts';
import { isUnchecked, type Finding } from './finding.ts';

const STYLES: Record<Finding['level'], Style> = { ok: 'green', note: 'yellow', problem: 'red' };
const LEVEL_WIDTH = 9;
const CHECK_WIDTH = 13;

/** Lines are not wrapped, so that a cure's command can be copied whole. */
export function diagnosisText({ findings }: Diagnosis): string {
  const lines = findings.flatMap((finding) => {
    const { level, check, message } = finding;
    const line = `${paint(STYLES[level], level.padEnd(LEVEL_WIDTH))}${check.padEnd(CHECK_WIDTH)}${printable(message)}`;
    if (finding.level === 'ok') return [line];
    return [
      line,
      `${' '.repeat(LEVEL_WIDTH + CHECK_WIDTH)}${paint('bold', 'Cure:')} ${printable(finding.cure)}`,
    ];
  });
  return [...lines, '', summaryOf(findings), ''].join('\n');
}

function summaryOf(findings: Finding[]): string {
  const problems = findings.filter(({ level }) => level === 'problem').length;
  const unchecked = findings.filter(isUnchecked).length;
  const found = `${problems > 0 ? counted(problems, 'problem') : 'No problems'} found`;
  return unchecked > 0 ? `${found}, but ${counted(unchecked, 'check')} could not be made.` : `${found}.`;
}
