import { createReadStream, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { STRATEGY_NAMES } from '@snug/core/adaptive';
import { PrometheusClient } from '@snug/kube/prometheus';
import { fileInput, prometheusInput, runReplay, type Input } from '@snug/replay';
import { UsageError } from '@snug/runtime';
import { estimationDoubts, idleFlagDoubts } from '../flags/doubts.ts';
import { settingsFrom } from '../flags/estimation.ts';
import { formatOf } from '../flags/output.ts';
import { historyRangeFrom, prometheusOptionsFrom, usageSchemaFrom } from '../flags/prometheus.ts';
import { REPLAY_HISTORY_FLAGS, REPLAY_FLAGS } from '../flags/replay.ts';
import type { ExitCode, Invocation } from '../syntax/index.ts';

type ReplayInvocation = Invocation<typeof REPLAY_FLAGS>;

const INERT_FLAGS = Object.entries(REPLAY_FLAGS)
  .filter(([name, { inert }]) => inert && name !== 'kubeconfig')
  .map(([name]) => name);

export async function replayCommand(invocation: ReplayInvocation): Promise<ExitCode> {
  const { flags } = invocation;
  // `--html --json` would otherwise write a file named --json.
  if (flags.html.startsWith('-') || /\.(?:csv|tsv|gz)$/i.test(flags.html)) {
    throw new UsageError(
      `--html takes the name of the page to write, like report.html, but got ${flags.html}`,
    );
  }
  if (flags.html && (await holdsOtherThanAPage(flags.html)))
    throw new UsageError(
      `--html would overwrite ${flags.html}, which is no page: give a name like report.html`,
    );
  const options = {
    strategies: flags.strategy === 'both' ? STRATEGY_NAMES : [flags.strategy],
    mode: flags.mode,
    lean: flags.lean,
    estimation: settingsFrom(flags),
    warmUpMs: flags['warm-up'],
  };
  const output = {
    json: formatOf(flags) === 'json',
    htmlPath: flags.html || undefined,
    listsEachSeries: flags['each-series'],
  };
  const input = await openInput(invocation);
  for (const doubt of doubtsOf(invocation)) console.error(doubt);
  return (await runReplay(input, options, output)) ? 0 : 1;
}

function doubtsOf({ flags, given }: ReplayInvocation): string[] {
  return [
    ...estimationDoubts(flags),
    ...idleFlagDoubts(
      given,
      flags['prometheus-address'] ? [] : Object.keys(REPLAY_HISTORY_FLAGS),
      'on files',
    ),
    ...idleFlagDoubts(given, flags.strategy === 'classic' ? ['lean'] : [], 'on classic'),
    ...idleFlagDoubts(given, INERT_FLAGS, 'in a replay'),
  ];
}

/** In `--html logs/*`, the shell gives the first input as the page's name. */
async function holdsOtherThanAPage(path: string): Promise<boolean> {
  if (/\.html?$/i.test(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return /^[^<]/.test(await text(createReadStream(path, { end: 0 })));
}

async function openInput({ flags, positionals }: ReplayInvocation): Promise<Input> {
  const address = flags['prometheus-address'];
  if (positionals.length > 0 && !address && !flags.workload) return fileInput(positionals);
  if (positionals.length > 0 || !address || !flags.workload) {
    throw new UsageError('Give either CSV files or folders, or both --prometheus-address and --workload');
  }
  const doubts = new Set<string>();
  const onDoubt = (doubt: string): void => void doubts.add(doubt);
  const client = new PrometheusClient({ ...prometheusOptionsFrom(address, flags), onPartialAnswer: onDoubt });
  const input = await prometheusInput(client, flags.workload, {
    namespace: flags.namespace,
    schema: usageSchemaFrom(flags),
    ...historyRangeFrom(flags, Date.now()),
    onDoubt,
  });
  return { ...input, warnings: [...doubts, ...(input.warnings ?? [])] };
}
