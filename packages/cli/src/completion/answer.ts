import { COMMAND_SUMMARIES, loadCommand } from '../catalogue.ts';
import type { Flag, FlagTable } from '../syntax/index.ts';
import type { NameKind } from './cluster-names.ts';
import { SHELL_SCRIPTS } from './scripts.ts';

type Candidates = [value: string, help?: string][] | 'files';

const NAMES_FOR_FLAG: Record<string, NameKind> = { namespace: 'namespaces', context: 'contexts' };
const NAMES_FOR_COMMAND: Record<string, NameKind> = {
  explain: 'vpas',
  enroll: 'namespaces',
  usage: 'workloads',
};

/**
 * Completes the last of the words after `snug`, in the form that kubectl expects of a plugin:
 * a candidate and its help on each line, then `:4` for "only these" or `:0` for "try files".
 */
export async function answerFor(words: readonly string[]): Promise<string> {
  const typed = words.at(-1) ?? '';
  const [, flagWord, partial = typed] = /^(-[^=]*)=(.*)$/s.exec(typed) ?? [];
  const before = [...words.slice(0, -1), ...(flagWord ? [flagWord] : [])];
  const candidates = await candidatesFor(before, partial, flagWord !== undefined);
  if (candidates === 'files') return ':0\n';
  const lines = candidates.filter(([value]) => value.startsWith(partial)).map((parts) => parts.join('\t'));
  return `${[...lines, ':4'].join('\n')}\n`;
}

async function candidatesFor(before: string[], partial: string, isAttached: boolean): Promise<Candidates> {
  const [name, ...rest] = before;
  if (name === undefined || name === 'help') return Object.entries(COMMAND_SUMMARIES);
  if (!Object.hasOwn(COMMAND_SUMMARIES, name)) return [];
  const { flags, arguments: takesArguments } = await loadCommand(name);

  const [flagName = '', flag] = flagNamed(flags, rest.at(-1) ?? '') ?? [];
  if (flag?.type === 'bool' && isAttached) return [['true'], ['false']];
  if (flag && flag.type !== 'bool') {
    if (flag.choices) return flag.choices.filter(Boolean).map((choice) => [choice]);
    const kind = NAMES_FOR_FLAG[flagName];
    return kind ? fromCluster(kind, flags, rest.slice(0, -1)) : flag.type === 'string' ? 'files' : [];
  }
  if (partial.startsWith('-') || !takesArguments) {
    const usable = Object.entries(flags).filter(([, { inert }]) => !inert);
    return [...usable.map(([long, { help }]): [string, string] => [`--${long}`, help]), ['--help']];
  }
  if (name === 'completion') return [...SHELL_SCRIPTS.keys()].map((shell) => [shell]);
  const kind = NAMES_FOR_COMMAND[name];
  return kind ? fromCluster(kind, flags, rest) : 'files';
}

function flagNamed(flags: FlagTable, word: string): [string, Flag<unknown>] | undefined {
  return Object.entries(flags).find(
    ([long, { short }]) => word === `--${long}` || (short && word === `-${short}`),
  );
}

async function fromCluster(kind: NameKind, flags: FlagTable, argv: string[]): Promise<Candidates> {
  const { clusterNames } = await import('./cluster-names.ts');
  const names = await clusterNames(kind, flags, argv).catch(() => []);
  return names.map((name) => [name]);
}
