import { readableDuration } from '@snug/core/units';
import { describeError, UsageError } from '@snug/runtime';
import type { Flag, FlagTable, FlagValues } from './flag.ts';
import { suggestion } from '@snug/core/spelling';

export interface Invocation<Table extends FlagTable> {
  flags: FlagValues<Table>;
  positionals: string[];
  /** The flags that were written out, as opposed to defaulted. */
  given: ReadonlySet<string>;
}

/** Reads a command line as Go's pflag does, which no Node library does: `--flag=false`, `--a_b`, `-v4`. */
export function parseArguments<Table extends FlagTable>(
  table: Table,
  argv: readonly string[],
): Invocation<Table> | 'help' {
  const texts = new Map<string, string[]>();
  const positionals: string[] = [];
  const rest = [...argv];

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '-h' || word === '--help') return 'help';
    if (word === '--') {
      positionals.push(...rest.splice(0));
    } else if (word.startsWith('-') && word !== '-') {
      const { name, attached, following } = word.startsWith('--')
        ? readLong(table, word)
        : readShort(table, word);
      if (following) rest.unshift(following);
      const text = attached ?? (table[name]?.type === 'bool' ? 'true' : rest.shift());
      if (text === undefined) throw new UsageError(`--${name} needs a value`);
      texts.set(name, [...(texts.get(name) ?? []), text]);
    } else {
      positionals.push(word);
    }
  }

  const values = Object.entries(table).map(([name, flag]) => [name, readValue(name, flag, texts.get(name))]);
  return {
    flags: Object.fromEntries(values) as FlagValues<Table>,
    positionals,
    given: new Set(texts.keys()),
  };
}

interface FlagWord {
  name: string;
  attached?: string;
  /** What is left of a run of short flags, such as `-Aojson`. */
  following?: string;
}

function readLong(table: FlagTable, word: string): FlagWord {
  const equals = word.indexOf('=');
  const name = word.slice(2, equals < 0 ? undefined : equals).replaceAll('_', '-');
  if (!Object.hasOwn(table, name)) throw unknownFlag(table, `--${name}`);
  return { name, attached: equals < 0 ? undefined : word.slice(equals + 1) };
}

function readShort(table: FlagTable, word: string): FlagWord {
  const name = Object.keys(table).find((long) => table[long]?.short === word[1]);
  if (!name) throw unknownFlag(table, word.split('=')[0] ?? word);
  const tail = word.slice(2);
  if (tail === '') return { name };
  if (tail.startsWith('=')) return { name, attached: tail.slice(1) };
  return table[name]?.type === 'bool' ? { name, following: `-${tail}` } : { name, attached: tail };
}

function unknownFlag(table: FlagTable, written: string): UsageError {
  return new UsageError(`There is no flag ${written}${suggestion(written, Object.keys(table), '--')}`);
}

function readValue(name: string, flag: Flag<unknown>, texts: string[] | undefined): unknown {
  try {
    const value = flag.read(texts ?? [flag.defaultText]);
    if (typeof value === 'number') checkBounds(flag, value);
    return value;
  } catch (error) {
    // The fault may lie in any of a repeated flag's values.
    throw new UsageError(
      `Bad value for --${name}${flag.secret ? '' : `=${texts?.join(' or ')}: ${describeError(error)}`}`,
    );
  }
}

function checkBounds({ type, min = -Infinity, max = Infinity }: Flag<unknown>, value: number): void {
  const show = type === 'duration' ? readableDuration : String;
  if (value < min) throw new RangeError(`the least is ${show(min)}`);
  if (value > max) throw new RangeError(`the most is ${show(max)}`);
}
