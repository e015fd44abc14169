import { flag, type Flag } from '../syntax/index.ts';

/** `-o` as in kubectl, with `--json` as in every command that reports. The first format is the default. */
export function outputFlags<const Format extends string>(
  first: Format,
  ...others: Format[]
): { output: Flag<Format | 'json'>; json: Flag<boolean> } {
  return {
    output: flag.choice<Format | 'json'>([first, 'json', ...others], first, 'The format', { short: 'o' }),
    json: flag.bool(false, 'The same as -o json'),
  };
}

export function formatOf<Format extends string>(flags: { output: Format; json: boolean }): Format | 'json' {
  return flags.json ? 'json' : flags.output;
}

export function asJson(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
