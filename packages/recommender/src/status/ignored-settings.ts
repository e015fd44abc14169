import { strategyProblems } from '@snug/core/adaptive';
import { RECOMMENDER_ANNOTATIONS } from '@snug/core/annotations';
import { MOST_NODE_GROUPS, PER_VPA_FIELDS, resourceNamed, type ContainerPolicy } from '@snug/core/api';
import { asksForWholeCores, tuningProblems } from '@snug/core/estimation';
import { unknownAnnotations } from '@snug/core/holds';
import type { Subject } from '../tracking/subject.ts';

const quoted = (text: string): string => JSON.stringify(text.slice(0, 64));

/** One sentence for each thing that the VPA asks for and does not get. */
export function ignoredSettings(subject: Subject): string[] {
  const { vpa, model, containerNames } = subject;
  const policies = vpa.spec.resourcePolicy?.containerPolicies ?? [];
  const problems = [
    ...policies.flatMap((policy) => policyProblems(policy, subject)),
    ...tuningProblems(vpa, subject.pods.size > 0 ? subject.namesInStatus : undefined),
    ...strategyProblems(vpa),
    ...unknownAnnotations(vpa),
  ];

  const annotations = vpa.metadata.annotations ?? {};
  const { sizeByNodeLabel } = RECOMMENDER_ANNOTATIONS;
  if (!model.settings.integerCpu && containerNames.some((name) => asksForWholeCores(vpa, name))) {
    problems.push("The integerCPU annotation needs the recommender's --cpu-integer-post-processor-enabled.");
  }
  if (annotations[sizeByNodeLabel.key] && !subject.nodeGroups) {
    problems.push(`${sizeByNodeLabel.key} works for a DaemonSet only.`);
  } else if (subject.unknownNodeLabel) {
    const { nodeGroups, unknownNodeLabel } = subject;
    const keepsFormer = nodeGroups?.models.size && nodeGroups.label !== unknownNodeLabel;
    const outcome = keepsFormer ? `, so the groups of ${quoted(nodeGroups.label)} stay` : '';
    problems.push(`${sizeByNodeLabel.key} names ${quoted(unknownNodeLabel)}, which no node has${outcome}.`);
  } else if (subject.nodeGroups && subject.losesNodeGroups) {
    problems.push(`${sizeByNodeLabel.key} needs Snug's CRD: run \`snug install\`.`);
  } else if (subject.nodeGroups?.models.size === MOST_NODE_GROUPS) {
    problems.push(
      `${sizeByNodeLabel.key} has its ${MOST_NODE_GROUPS} groups; further ones get the overall figures.`,
    );
  }
  return [...new Set(problems)];
}

function policyProblems(policy: ContainerPolicy, { model, namesInStatus, pods }: Subject): string[] {
  const problems = (policy.controlledResources ?? [])
    .filter((name) => !resourceNamed(name))
    .map((name) => `controlledResources has ${quoted(name)}: only cpu and memory can be sized.`);
  const name = policy.containerName ?? '';
  // Switching off a sidecar that may or may not be injected is no mistake.
  if (name !== '*' && policy.mode !== 'Off' && pods.size > 0 && !namesInStatus.includes(name)) {
    problems.push(`A policy names container ${quoted(name)}, but the pods have ${namesInStatus.join(', ')}.`);
  }
  for (const field of model.settings.perVpaConfig ? [] : PER_VPA_FIELDS) {
    if (policy[field] !== undefined)
      problems.push(`${field} needs the recommender's feature gate PerVPAConfig.`);
  }
  return problems;
}
