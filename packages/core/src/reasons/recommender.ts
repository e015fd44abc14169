import type { ReasonTable } from './reason-info.ts';

export const RECOMMENDER_REASONS = {
  NoPodsMatched: {
    meaning: 'The target has no pods, or only Pending ones. Any history and recommendation are kept.',
  },
  NoUsageYet: {
    meaning: 'No usage has been seen for the pods, so there is nothing to recommend from.',
    cure: 'Wait for the first sample. If none comes, see the condition UsageUnavailable.',
  },
  NothingControlled: {
    meaning: 'The policies leave no resource of any container to recommend.',
    cure: 'Check `mode` and `controlledResources` in the container policies.',
  },
  TargetNotFound: {
    meaning: '`spec.targetRef` names no workload in this namespace. Any history and recommendation are kept.',
    cure: 'Correct its apiVersion, kind and name.',
  },
  TargetUnreadable: {
    meaning: "The target's kind is unknown to the cluster, or Snug may not read it.",
    cure: 'Install its CRD, or let the three service accounts get that resource.',
  },
  SettingIgnored: {
    meaning: 'A policy field or an annotation has no effect. The rest of the VPA works.',
    cure: 'Correct or remove each one that the message names.',
  },
  ShortHistory: {
    meaning:
      'There is less than a confidence interval (a day) of usage. New pods get the target, but the bounds ' +
      'are wide, so running pods may stay as they are.',
    cure: 'Wait. In any mode but Off, restarting the workload applies the target now.',
  },
  HistoryInterrupted: {
    meaning:
      'No usage came for a day or more, as in an outage or at zero replicas, or the checkpoints lack what the status rested on. The targets do not fall for a day.',
    cure: 'Wait.',
  },
  EnoughHistory: { meaning: 'There is at least a confidence interval (a day) of usage.' },
  HistoryNotLoaded: {
    meaning: 'History has not been read from Prometheus yet. Until it is, pods may grow but not shrink.',
    cure: "Check `--prometheus-address` and the credentials; the recommender's log has the error.",
  },
  HistoryIncomplete: {
    meaning:
      'Prometheus has only one resource, mixes clusters, or has less than the day of history that the status rested on. For a day after the start, pods may grow but not shrink.',
    cure: "Check the flags that the condition's message names, and restart the recommender.",
  },
  NoMetricsApi: {
    meaning: 'The cluster does not serve the metrics API. Any history and recommendation are kept.',
    cure: 'Install metrics-server, or the adapter for external metrics.',
  },
  MetricsApiFailing: {
    meaning: 'The metrics API answers with errors, or not at all. Any history and recommendation are kept.',
    cure: 'Check `kubectl top pods` and `kubectl get apiservices`.',
  },
  NoPodReady: {
    meaning:
      'No pod has been Ready for a quarter of an hour, so usage below half of the target is not counted.',
    cure: 'Mend the workload. If its pods are meant to be unready, their targets do not fall.',
  },
  NoMetricsForPods: {
    meaning:
      'The metrics API answers, but has had nothing on these pods, or on one of their containers, for minutes.',
    cure: 'Check that metrics-server can reach the kubelets, and that the containers run.',
  },
  RaisedAfterOOM: {
    meaning: 'A container was OOM-killed, so its memory is kept above the size that failed.',
  },
  ShrinkUndone: {
    meaning: 'A container was OOM-killed soon after it shrank. It gets its memory back.',
  },
  MaxAllowedCausesOOM: {
    meaning: 'A container is OOM-killed while `maxAllowed` keeps it from getting more memory.',
    cure: 'Raise `maxAllowed.memory`, or `--container-recommendation-max-allowed-memory`.',
  },
  OOMLimitNotManaged: {
    meaning: 'A container was OOM-killed, and the policy does not let Snug raise its memory limit.',
    cure: 'Raise the limit in the workload, or let the policy control memory with `RequestsAndLimits`.',
  },
  UsageAnnotationInvalid: {
    meaning:
      "A pod's usage annotation is not a quantity, is negative or has a mistyped key, and is not sampled.",
    cure: 'Write a value like `800m` or `380Mi`, under the key that the message names.',
  },
  CheckpointUnreadable: {
    meaning: 'A checkpoint is damaged or of an unknown version. Its container starts a new history.',
  },
  TargetsOverwritten: {
    meaning:
      'Three times, each within twenty minutes of the last, the recommender found other targets in the status than it had written. It now tries only every ten minutes.',
    cure: 'Stop the second recommender, or give both `--leader-elect`.',
  },
  CheckpointRefused: {
    meaning:
      "The API server refuses a container's checkpoint, so a restart would lose its newer history. The write is tried again.",
    cure: 'Lift the quota or the admission policy that the message names, or grant the permission.',
  },
} satisfies ReasonTable;
