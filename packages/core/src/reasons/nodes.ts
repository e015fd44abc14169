import type { ReasonTable } from './reason-info.ts';

export const NODES_REASONS = {
  TriggeredScaleUp: { meaning: 'A node group grows to make room for this pod, or for its replacement.' },
  NotTriggerScaleUp: {
    meaning:
      'No node group can take this pod. The message names, for each group, the filter or limit in the way.',
    cure: "Change the pod's constraints or the group's template, or raise the limit.",
  },
  GroupBelowMinimum: {
    meaning: 'A node group grows to its minimum size, as --enforce-node-group-min-size asks.',
  },
  ScaleUpFailed: {
    meaning:
      'The provider refused to add nodes, or they did not arrive in time. The group is left alone for a while.',
    cure: "Look at the provider's message, its quota and its machines.",
  },
  ProviderProblem: {
    meaning: 'The node provider cannot be read, or one of its groups or templates cannot be used.',
    cure: 'Correct what the message names. No restart is needed.',
  },
  OtherAutoscalerActive: {
    meaning: 'Another node autoscaler is at work in this cluster, so `snug nodes` changes nothing.',
    cure: 'Stop one of the two, or watch Snug beside it with --dry-run.',
  },
  TooManyUnreadyNodes: {
    meaning: 'So many nodes are unready that scaling is paused.',
    cure: 'Repair the nodes, or raise --max-total-unready-percentage.',
  },
  NodeBusy: { meaning: "The node's pods request more than the scale-down threshold." },
  NodeStarting: { meaning: 'The node, or another of its group, is not Ready yet.' },
  NodeReserved: {
    meaning: 'The node is kept for a pending pod, or for a replacement that the updater ordered.',
  },
  NodeNeeded: {
    meaning: "One of the node's pods would fit nowhere else, or the node is to take another's pods.",
  },
  NodeProtected: {
    meaning: 'An annotation, a flag or the provider rules out removing this node. The message says which.',
  },
  NodeAtMinimum: { meaning: 'Without this node, its group or the cluster would fall below its minimum.' },
  NodeBlockedByPod: {
    meaning: 'A pod on the node must not be evicted. The message names the pod and the rule.',
    cure: 'If the pod may move, annotate it cluster-autoscaler.kubernetes.io/safe-to-evict: "true", or relax its disruption budget.',
  },
  NodeUnneeded: { meaning: 'The node is not needed, and goes once that has lasted long enough.' },
  ScaleDown: { meaning: 'The node is being drained and removed, or this pod was evicted to that end.' },
  ScaleDownFailed: {
    meaning: 'The node could not be drained or removed. It takes pods again, and is reconsidered later.',
    cure: 'Look at the pod or the provider error that the message names.',
  },
} satisfies ReasonTable;
