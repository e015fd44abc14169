import type { Condition } from '../api/index.ts';
import type { ReasonInfo, ReasonTable } from './reason-info.ts';

// The user chose these, or they pass by themselves.
const UNSURPRISING: readonly string[] = ['Paused', 'AwaitingRecommendation'];

/** Nothing is due: `Settled` is True. */
export const SETTLED_REASONS = {
  UpToDate: { meaning: 'The requests are at the target, or nearer to it than `--pod-update-threshold`.' },
  WithinBounds: {
    meaning:
      'The requests differ from the target but lie within its bounds, which are wide while history is short.',
    cure: 'Wait: the pod is updated when the bounds narrow or when it is old enough, 12 hours by default.',
  },
  ModeOff: {
    meaning: 'The update mode is Off, so the recommendation is only shown.',
    cure: 'Set `updateMode` to InPlaceOrRecreate or Recreate to apply it.',
  },
  ModeInitial: { meaning: 'The update mode is Initial, so only new pods are sized.' },
  NoPods: { meaning: 'The VPA has no live pod to update.' },
  PodOptedOut: {
    meaning: 'The pod asks to be left alone.',
    cure: 'Remove `snug.vpa/skip-updates` from the pod.',
  },
  RunsToCompletion: {
    meaning:
      "The pod belongs to a Job, whose work an eviction or a restart would lose. The Job's next pod is sized.",
  },
  EvictionRequirementsUnmet: {
    meaning: "The change goes in a direction that the VPA's `evictionRequirements` rule out.",
  },
  Boosted: { meaning: 'The pod still has its startup boost.' },
} satisfies ReasonTable;

/** Why a pod is evicted or resized. */
export const DUE_REASONS = {
  OutOfMemory: { meaning: 'A container was OOM-killed soon after it started, and gets more memory.' },
  Unschedulable: { meaning: 'The pod is Pending at its present size, and fits a node at the new one.' },
  RequestMissing: { meaning: 'A container has no request for a resource that the VPA manages.' },
  BelowLowerBound: { meaning: "A request is below the recommendation's lower bound." },
  AboveUpperBound: { meaning: "A request is above the recommendation's upper bound." },
  Drifted: { meaning: 'A long-lived pod is further from the target than `--pod-update-threshold`.' },
  BoostEnded: { meaning: "The pod's startup boost has run its time." },
  ResizeWithdrawn: {
    meaning:
      'A resize that the node has not carried out is taken back. It is no longer wanted, or would restart a pod at a bad time.',
  },
} satisfies ReasonTable;

/** Something is due, and is under way or held back. */
const WAIT_REASONS = {
  Updating: { meaning: 'Pods are being replaced or resized.' },
  AwaitingRecommendation: {
    meaning: 'No recommender has given this VPA a recommendation yet.',
    cure: 'Read its other conditions, and check that the recommender that it names is running.',
  },
  Overruled: {
    meaning: 'Another VPA controls the same pods.',
    cure: 'Delete one of the two, or set this one to Off.',
  },
  InPlaceGateOff: {
    meaning: 'The update mode is InPlace, but the updater runs without its feature gate.',
    cure: 'Start the updater with `--feature-gates=InPlace=true`.',
  },
  UpdateAnnotationInvalid: {
    meaning: 'An annotation that limits updates cannot be read, so no pod is touched.',
    cure: 'Correct the annotation that the message names.',
  },
  Paused: { meaning: 'Updates of this VPA are paused.', cure: 'Remove `snug.vpa/paused` from the VPA.' },
  Learning: { meaning: "The VPA's learning period has not ended." },
  OutsideChangeWindow: { meaning: "The VPA's change window is closed." },
  ReadingTarget: {
    meaning:
      'A target of a custom kind has not been read yet, or its latest read failed, so its number of replicas is unknown. A failed read is repeated every 30 s.',
  },
  RolloutInProgress: {
    meaning: 'The workload is rolling out, which sizes its new pods anyway, or is about to remove the pod.',
  },
  BelowMinReplicas: {
    meaning: 'The workload has too few replicas to lose one.',
    cure: 'Use InPlaceOrRecreate, or set `updatePolicy.minReplicas: 1`. For a Deployment, you can also add a replica or set `snug.vpa/new-pod-first`.',
  },
  ToleranceReached: {
    meaning: 'As many replicas are missing, unready or being updated as `--eviction-tolerance` allows.',
  },
  AwaitingReplacement: {
    meaning:
      'The next update waits to see how an eviction turns out, or for its replacement to take its room.',
  },
  AwaitingLowerOrdinal: {
    meaning:
      'A StatefulSet with `OrderedReady` would create no replacement until its earlier pods are Ready.',
  },
  TemplateChanged: {
    meaning:
      "An eviction would move the pod to another template: the newest under `OnDelete`, or the old one below a StatefulSet's partition.",
    cure: 'Delete the pod when it may move to that template, or use InPlaceOrRecreate.',
  },
  AwaitingNodeGroup: {
    meaning:
      "The pod's node group has no figures of its own until its first sample, so the pod keeps its size.",
  },
  NodeDraining: {
    meaning:
      "A node that runs one of the workload's pods is being drained, or was cordoned in the last ten minutes.",
  },
  NodeUnreachable: {
    meaning: "The pod's node has stopped reporting or is gone, so it could neither resize nor end the pod.",
  },
  DisruptionBudget: {
    meaning: 'A PodDisruptionBudget allows no eviction now.',
    cure: 'Use InPlaceOrRecreate, or loosen the budget. For unready pods, set its `unhealthyPodEvictionPolicy: AlwaysAllow`.',
  },
  BudgetsOverlap: {
    meaning: 'Several PodDisruptionBudgets select the pod, so the API server refuses every eviction.',
    cure: 'Narrow their selectors until one is left.',
  },
  NoRoom: {
    meaning:
      'No node has room for the replacement, or it would preempt another pod before the old one has ended.',
    cure: 'Add a node, or lower `maxAllowed` or the startup boost. Against preemption, InPlaceOrRecreate helps too.',
  },
  PendingAtTarget: {
    meaning:
      'A pod has been Pending for want of CPU or memory for a whole `--replacement-timeout`, and Snug would give it no less.',
    cure: 'Add a node or make room, or lower `maxAllowed`. Give a DaemonSet a priority, so that its pods can displace others.',
  },
  OOMNotCured: {
    meaning:
      'A container was OOM-killed, and Snug leaves its memory alone: an HPA scales on it, its limit came after admission, or it is a native sidecar that no policy names.',
    cure: 'Raise its memory in the workload, or name the sidecar in a container policy.',
  },
  WaitingForNode: { meaning: 'The replacement needs a new node, which has been ordered.' },
  ReplacementWouldBeRefused: {
    meaning:
      'A ResourceQuota or a LimitRange would refuse the pod at its new size, or its controller is failing to create pods already.',
    cure: 'Loosen the rule that the message names, or lower `maxAllowed`. A controller reports only its first failure, and its events have the latest.',
  },
  ReplacementWouldNotStart: {
    meaning:
      'A container of the workload waits for its image or its configuration, and no pod made since is Ready.',
    cure: "Read that pod's events, and mend the image, the pull secret, the Secret or the ConfigMap. If only its node is at fault, delete the pod. A DaemonSet waits a day at most for an image.",
  },
  ReplacementTooSmall: {
    meaning:
      "A quota, the nodes' size or `maxAllowed` would leave the replacement less memory than the pod has and needs, or a LimitRange, the template or `snug.vpa/max-limits` would give the pod a first or lower limit that is below its target. Or it would lose part of a memory limit that the VPA does not manage, or CPU that it needs to a quota or to a cordon of its node.",
    cure: 'Loosen the rule that the message names, or uncordon the node; `kubectl describe limitrange` shows the default limits. Against a quota or a small node, InPlaceOrRecreate helps too.',
  },
  PatchOverwritten: {
    meaning: "Something changed a container's resources after admission had set them.",
    cure: "Find the other mutating webhook and exempt the container, or set the container's policy to `mode: Off`.",
  },
  WebhookMissed: {
    meaning: 'A replacement was created without passing through admission.',
    cure: "Run `snug doctor`, and check the webhook registration's selectors.",
  },
  ReplacementUnchanged: {
    meaning:
      'A replacement passed through admission and came back no nearer to its target, or another webhook kept its boost from ending there.',
    cure: 'Give admission and the updater the same version and feature gates, and check that no quota is nearly full and that no later webhook sets a CPU floor or limit.',
  },
  ReplacementNotReady: {
    meaning: 'The replacement of an evicted pod did not appear, or did not become Ready in time.',
    cure: 'Read the events of the new pod, or of its controller if there is none. If a policy refuses the size, set `maxAllowed`; the controller may take a quarter of an hour to try again.',
  },
  RestartUndone: {
    meaning: 'The rolling restart of `snug.vpa/new-pod-first` was taken back, and the old pod stayed.',
    cure: "Have the Deployment's operator or GitOps controller ignore `snug.vpa/restarted-at` in the template, or use InPlaceOrRecreate. If you undid it yourself, pause the VPA.",
  },
  AdmissionUnavailable: {
    meaning: 'The API server does not reach the admission webhook, so a replacement would not be sized.',
    cure: 'Start admission, then run `snug doctor`.',
  },
  QueueUnavailable: {
    meaning: 'The updater cannot reach Redis, and is paused until it can.',
    cure: 'Start Redis, or correct `REDIS_URL`.',
  },
  WatchBroken: {
    meaning:
      'The updater has been unable to watch a kind of object for a whole `--updater-interval`, and is paused until it can.',
    cure: 'Read the cause in the message. `snug doctor` names a missing permission.',
  },
  ClusterBusy: {
    meaning: 'As many evicted pods await a Ready replacement as `--max-pending-replacements` allows.',
  },
  UpdateFailed: {
    meaning: 'The API server refused or failed the last attempt, which will be repeated.',
    cure: 'Read its answer in the message.',
  },
  NewPodFirstImpossible: {
    meaning: 'The workload cannot start a new pod before the old one goes.',
    cure: 'Use a Deployment that is not paused, with a RollingUpdate strategy, `maxUnavailable: 0` and a `maxSurge`.',
  },
  ResizeInProgress: { meaning: 'The kubelet is carrying out a resize.' },
  ResizeDeferred: { meaning: "The pod's node has no room for the resize at present." },
  ResizeInfeasible: {
    meaning: "The pod's node cannot carry out the resize.",
    cure: 'Use InPlaceOrRecreate, so that the pod can move, or lower `maxAllowed`. For a memory limit below the usage, raise `minAllowed` or `maxAllowed`.',
  },
  SizeDenied: {
    meaning:
      'An admission policy allows resizes, but not to this size. It would probably refuse a new pod too, so none is evicted.',
    cure: 'Keep the size within the policy with `maxAllowed` or `snug.vpa/max-limits`, before a rollout, a drain or a scale-up: new pods get that size too. If the policy is only against resizes, use the mode `Recreate`.',
  },
  ResizeUndone: {
    meaning:
      'A webhook or another controller changed what a resize had asked for. The same size is asked for again after `--failure-back-off`.',
    cure: "Stop the other writer, or set that container's policy to `mode: Off`.",
  },
  ResizeRefused: {
    meaning: 'The API server refused the resize.',
    cure: 'Use InPlaceOrRecreate, or restart the workload.',
  },
  ResizeUnsupported: {
    meaning: "The pod's node cannot resize in place.",
    cure: 'In-place resize needs Kubernetes 1.33 and Linux. On kwok, run `snug kubelet`.',
  },
  ResizeAwaitsContainer: {
    meaning:
      "A limit is raised once the container runs, since the pod's kubelet would lose the change before.",
  },
  ResizeWouldBeLost: {
    meaning:
      "The container is OOM-killed, or crashes, too quickly for the pod's kubelet to raise its limit in place.",
    cure: 'Use InPlaceOrRecreate, or delete the pod. Kubernetes 1.37 has no such fault.',
  },
  QosClassWouldChange: {
    meaning: "The new size would change the pod's QoS class, which a resize cannot do.",
    cure: 'Use InPlaceOrRecreate, or restart the workload once.',
  },
  DryRun: { meaning: 'The updater runs with `--dry-run`, and says what it would do.' },
} satisfies ReasonTable;

export const UPDATER_REASONS = { ...SETTLED_REASONS, ...DUE_REASONS, ...WAIT_REASONS } satisfies ReasonTable;

/** Whether a `Settled` condition names an obstacle that will stay until somebody acts. */
export function needsPerson({ status, reason = '' }: Condition): boolean {
  const info: ReasonInfo | undefined = UPDATER_REASONS[reason as keyof typeof UPDATER_REASONS];
  return status === 'False' && info?.cure !== undefined && !UNSURPRISING.includes(reason);
}
