import { COMMAND_SUMMARIES, loadCommand } from '../../packages/cli/src/catalogue.ts';
import { CLUSTER_FLAGS } from '../../packages/cli/src/flags/cluster.ts';
import { LEADER_FLAGS, ROLE_ENVIRONMENT, ROLE_FLAGS } from '../../packages/cli/src/flags/role.ts';
import { usageLine, valueHint } from '../../packages/cli/src/syntax/help.ts';
import type { Flag, FlagTable } from '../../packages/cli/src/syntax/index.ts';
import { code, page, prose, table } from './markdown.ts';

const SYNTAX = `Flags follow Go's syntax, as upstream's do: \`--flag=value\` or \`--flag value\`, with \`_\` for \`-\` if you like. A boolean
takes a value only as \`--flag=false\`. A duration is like \`90s\`, \`1h30m\` or \`8d\`. The last of a repeated flag wins.
Exit codes: 0 fine, 1 a finding or a failure, 2 wrong usage.`;

const isOwn =
  (shared: FlagTable) =>
  ([name, flag]: [string, Flag<unknown>]): boolean =>
    shared[name]?.help !== flag.help || shared[name].defaultText !== flag.defaultText;

const SHARED: Record<string, FlagTable> = {
  'Cluster flags': CLUSTER_FLAGS,
  'Process flags': Object.fromEntries(Object.entries(ROLE_FLAGS).filter(isOwn(CLUSTER_FLAGS))),
  'Leader flags': LEADER_FLAGS,
};

function flagTable(flags: [string, Flag<unknown>][]): string | false {
  const rows = flags.map(([name, flag]) => [
    [flag.short && code(`-${flag.short}`), code(`--${name}`)].filter(Boolean).join(', '),
    valueHint(flag),
    code(flag.defaultText),
    prose(flag.inert ? `Accepted, without effect. ${flag.inert}` : flag.help),
  ]);
  return rows.length > 0 && table(['Flag', 'Value', 'Default', 'Meaning'], rows);
}

async function commandSection([name, summary]: [string, string]): Promise<(string | false)[]> {
  const command = await loadCommand(name);
  const groups = Object.entries(SHARED).filter(([, shared]) =>
    Object.keys(shared).every((flag) => flag in command.flags),
  );
  const own = Object.entries(command.flags).filter((entry) =>
    groups.every(([, shared]) => isOwn(shared)(entry)),
  );
  const links = groups.map(
    ([title]) => `[${title.toLowerCase()}](#${title.toLowerCase().replace(' ', '-')})`,
  );
  const details = command.details?.replace(ROLE_ENVIRONMENT, '').trim();
  return [
    `## snug ${name}`,
    `${summary}.${links.length > 0 ? ` Also takes the ${links.join(', ')}.` : ''}`,
    `\`\`\`text\n${[usageLine(name, command), details].filter(Boolean).join('\n\n')}\n\`\`\``,
    flagTable(own),
  ];
}

export async function flagsPage(): Promise<string> {
  const commands = await Promise.all(Object.entries(COMMAND_SUMMARIES).map(commandSection));
  const shared = Object.entries(SHARED).flatMap(([title, flags]) => [
    `## ${title}`,
    flagTable(Object.entries(flags)),
  ]);
  const environment = ['## Environment of the processes', `\`\`\`text\n${ROLE_ENVIRONMENT}\n\`\`\``];
  return page('Commands and flags', SYNTAX, ...commands.flat(), ...shared, ...environment);
}
