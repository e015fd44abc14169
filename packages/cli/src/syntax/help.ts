import type { Command } from './command.ts';
import type { Flag } from './flag.ts';

export function overviewHelp(summaries: Record<string, string>): string {
  const width = Math.max(...Object.keys(summaries).map((name) => name.length));
  return [
    'Snug sizes Kubernetes pods from their usage.',
    '',
    'Usage: snug <command> [flags]',
    '',
    ...Object.entries(summaries).map(([name, summary]) => `  ${name.padEnd(width)}  ${summary}`),
    '',
    "`snug <command> --help` lists a command's flags. `snug --version` prints the version.",
  ].join('\n');
}

export function commandHelp(name: string, summary: string, command: Command): string {
  const flags = Object.entries(command.flags);
  const inert = flags.filter(([, flag]) => flag.inert).map(([flagName]) => `--${flagName}`);
  const sections = [
    summary,
    `Usage: ${usageLine(name, command)}`,
    command.details,
    ['Flags:', ...flags.filter(([, flag]) => !flag.inert).map(describeFlag)].join('\n'),
    inert.length > 0 && `Accepted, without effect:\n  ${inert.join(' ')}`,
  ];
  return sections.filter(Boolean).join('\n\n');
}

export function usageLine(name: string, command: Command): string {
  return ['snug', name, command.arguments, '[flags]'].filter(Boolean).join(' ');
}

export function valueHint(flag: Flag<unknown>): string {
  return flag.choices?.filter(Boolean).join('|') ?? flag.type;
}

function describeFlag([name, flag]: [string, Flag<unknown>]): string {
  const names = `${flag.short ? `-${flag.short}, ` : ''}--${name}`;
  const value = flag.type === 'bool' ? '' : ` ${valueHint(flag)}`;
  const fallback = ['', 'false'].includes(flag.defaultText) ? '' : ` (default ${flag.defaultText})`;
  return `  ${names}${value}${fallback}\n      ${flag.help}`;
}
