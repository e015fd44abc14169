import { NO_GATES, type FeatureGates } from '@snug/core/api';
import { parseDuration, parseQuantity } from '@snug/core/units';
import { parseAddress, type Address } from '@snug/runtime';
import { parseBoolean, parseFeatureGates, parseFloatLiteral, parseIntegerLiteral } from './go-values.ts';

export interface FlagOptions {
  /** One letter, as in `-n`. */
  short?: string;
  /** Its value never reaches a log or an error message. */
  secret?: true;
  /** Set on an upstream flag that is accepted and has no effect here; says why. */
  inert?: string;
  /** Inclusive bounds of a number, or of a duration in milliseconds. */
  min?: number;
  max?: number;
}

export interface Flag<Value> extends FlagOptions {
  type: string;
  defaultText: string;
  help: string;
  choices?: readonly string[];
  /** Takes every text given for the flag, in order, or else the default. */
  read(texts: string[]): Value;
}

export type FlagTable = Record<string, Flag<unknown>>;
export type FlagValues<Table extends FlagTable> = { [Name in keyof Table]: ReturnType<Table[Name]['read']> };

type Define<Value, Default> = (fallback: Default, help: string, options?: FlagOptions) => Flag<Value>;

/** A kind of flag whose last value wins. */
export function flagType<Value, Default = string>(
  type: string,
  parse: (text: string) => Value,
): Define<Value, Default> {
  return (fallback, help, options) => ({
    type,
    defaultText: String(fallback),
    help,
    ...options,
    read: (texts) => texts.map(parse).at(-1) as Value,
  });
}

function splitList(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

function checkedQuantity(text: string): string | undefined {
  if (text !== '' && parseQuantity(text).nanos < 0n) throw new RangeError('it must not be negative');
  return text || undefined;
}

export const flag = {
  string: flagType<string>('string', (text) => text),
  bool: flagType<boolean, boolean>('bool', parseBoolean),
  int: flagType<number, number>('int', parseIntegerLiteral),
  float: flagType<number, number>('float', parseFloatLiteral),
  /** In milliseconds. */
  duration: flagType<number>('duration', parseDuration),
  /** The checked text, or undefined when empty. */
  quantity: flagType<string | undefined>('quantity', checkedQuantity),
  list: flagType<string[]>('list', splitList),
  address: flagType<Address>('address', parseAddress),

  /** In any letter case. */
  choice<const Choice extends string>(
    choices: readonly Choice[],
    fallback: NoInfer<Choice>,
    help: string,
    options?: FlagOptions,
  ): Flag<Choice> {
    const parse = (text: string): Choice => {
      const choice = choices.find((known) => known.toLowerCase() === text.trim().toLowerCase());
      if (choice === undefined) throw new RangeError(`choose one of ${choices.filter(Boolean).join(', ')}`);
      return choice;
    };
    return { ...flagType('string', parse)(fallback, help, options), choices };
  },

  /** Every value given, in order. */
  repeated(help: string, options?: FlagOptions): Flag<string[]> {
    return {
      type: 'string, repeatable',
      defaultText: '',
      help,
      ...options,
      read: (texts) => texts.filter(Boolean),
    };
  },

  featureGates(): Flag<FeatureGates> {
    const help = `Alpha features, as Name=true: ${Object.keys(NO_GATES).join(', ')}, or AllAlpha for all of them`;
    return {
      type: 'list, repeatable',
      defaultText: '',
      help,
      read: (texts) => parseFeatureGates(texts.flatMap(splitList)),
    };
  },
};
