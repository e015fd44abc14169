import { commandContext, namespaceProblem } from '@snug/inspect/cluster';
import {
  asCsv,
  asMarkdown,
  asPatches,
  asTable,
  breachOf,
  buildReport,
  parseWasteLimit,
} from '@snug/inspect/report';
import { surveyPrometheus, surveyVpas, workloadRow, type HistorySource } from '@snug/inspect/report';
import { KubeClient } from '@snug/kube';
import { PrometheusClient } from '@snug/kube/prometheus';
import { printable, print } from '@snug/runtime/terminal';
import { estimationDoubts, idleFlagDoubts } from '../flags/doubts.ts';
import { settingsFrom } from '../flags/estimation.ts';
import { asJson, formatOf } from '../flags/output.ts';
import { pricesOf } from '../flags/prices.ts';
import { historyRangeFrom, prometheusOptionsFrom, usageSchemaFrom } from '../flags/prometheus.ts';
import { REPORT_HISTORY_FLAGS, type REPORT_FLAGS } from '../flags/report.ts';
import type { ExitCode, FlagValues, Invocation } from '../syntax/index.ts';

type Flags = FlagValues<typeof REPORT_FLAGS>;

const FORMATS = { table: asTable, json: asJson, csv: asCsv, markdown: asMarkdown };

export async function runReport({ flags, given }: Invocation<typeof REPORT_FLAGS>): Promise<ExitCode> {
  // An unset variable in a pipeline gives an empty limit, which must not switch the gate off.
  const limit = given.has('fail-over') ? parseWasteLimit(flags['fail-over']) : undefined;
  const kube = KubeClient.connect(flags);
  const namespace = flags['all-namespaces'] ? undefined : flags.namespace || kube.defaultNamespace;
  const context = commandContext(kube, namespace);
  const nowMs = Date.now();
  const doubts = new Set(
    flags['prometheus-address']
      ? estimationDoubts(flags)
      : idleFlagDoubts(
          given,
          Object.keys(REPORT_HISTORY_FLAGS),
          "without --prometheus-address: these are the VPAs' own figures",
        ),
  );
  let hasFailed = false;
  const onPartialAnswer = (warning: string): void => {
    const isAccepted = flags['prometheus-accept-partial'];
    doubts.add(printable(isAccepted ? warning : `${warning} (--prometheus-accept-partial takes it)`));
    hasFailed ||= !isAccepted;
  };
  const survey = flags['prometheus-address']
    ? await surveyPrometheus(context, historySourceOf(flags, nowMs, onPartialAnswer))
    : await surveyVpas(context, nowMs);

  const prices = pricesOf(flags);
  const report = buildReport(
    survey.subjects.map((subject) => workloadRow(subject, prices, nowMs)),
    prices,
  );
  const format = formatOf(flags);
  const warnings = [...survey.warnings, ...doubts];
  const isEmpty = report.workloads.length === 0;
  const absence = isEmpty && namespace ? await namespaceProblem(kube, namespace) : undefined;
  if (isEmpty) warnings.unshift(whyEmpty(namespace, absence));
  if (format === 'yaml') {
    // An empty file would replace the last patches, and so take every size away.
    if (absence) throw new Error(absence);
    const patches = await asPatches(context, survey);
    print(patches.text);
    warnings.push(...patches.warnings);
    if (patches.text === '' && survey.warnings.length + patches.warnings.length > 0) {
      warnings.push('There is no patch at all.');
      hasFailed = true;
    }
  } else if (!isEmpty || format !== 'table') {
    print(FORMATS[format](report));
  }

  const breach = limit && breachOf(report, limit);
  for (const line of breach ? [...warnings, breach] : warnings) console.error(line);
  return breach || hasFailed || survey.hasGaps ? 1 : 0;
}

function whyEmpty(namespace: string | undefined, absence: string | undefined): string {
  if (!namespace) return 'Nothing to report.';
  return `${absence ?? `Nothing to report in namespace ${namespace}`}; -A looks in all.`;
}

function historySourceOf(
  flags: Flags,
  nowMs: number,
  onPartialAnswer: (warning: string) => void,
): HistorySource {
  return {
    client: new PrometheusClient({
      ...prometheusOptionsFrom(flags['prometheus-address'], flags),
      onPartialAnswer,
    }),
    query: { ...historyRangeFrom(flags, nowMs), schema: usageSchemaFrom(flags) },
    settings: settingsFrom(flags),
  };
}
