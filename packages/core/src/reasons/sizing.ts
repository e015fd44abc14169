import type { ReasonTable } from './reason-info.ts';

export const SIZING_REASONS = {
  PodLimitRangeMin: {
    meaning: "Requests were raised so that the pod reaches a LimitRange's minimum for pods.",
    cure: "Lower the LimitRange's `min` if pods may be smaller.",
  },
  PodLimitRangeMax: {
    meaning: "Requests or limits were lowered so that the pod stays within a LimitRange's maximum for pods.",
    cure: "Raise the LimitRange's `max`, or narrow the gap between the containers' requests and limits.",
  },
  ContainerLimitRangeMin: {
    meaning: "The request was raised to a LimitRange's minimum for containers.",
    cure: "Lower the LimitRange's `min` if containers may be smaller.",
  },
  ContainerLimitRangeMax: {
    meaning:
      "The request or limit was lowered so that both stay within a LimitRange's maximum for containers.",
    cure: "Raise the LimitRange's `max`, or narrow the gap between the container's request and limit.",
  },
  LimitRangeRatio: {
    meaning: "The request or limit was moved to keep a LimitRange's `maxLimitRequestRatio`.",
    cure: 'Raise the ratio, or let limits follow requests with `controlledValues: RequestsAndLimits`.',
  },
  MinAllowed: { meaning: "The request was raised to the container policy's `minAllowed`." },
  MaxAllowed: {
    meaning: "The request was lowered to the container policy's `maxAllowed`.",
    cure: 'Raise `maxAllowed` if the container may have more.',
  },
  ContainerLimit: {
    meaning: "The request was lowered to the container's limit, which stays as it is.",
    cure: 'Raise the limit in the template or the LimitRange that it comes from, or use `controlledValues: RequestsAndLimits`.',
  },
  ZeroLimit: {
    meaning:
      'The resource is left alone: its limit is `0`, and the API server refuses any request above that.',
    cure: 'Remove the limit from the template, which means the same to the kubelet.',
  },
  MaxLimit: {
    meaning: 'The limit, and the request if it was larger, was lowered to the cap in `snug.vpa/max-limits`.',
    cure: "Raise or remove the cap in the VPA's annotation.",
  },
  PodResources: {
    meaning: "The containers were kept within the pod's own `spec.resources`.",
    cure: 'State or raise the pod-level resources in the template.',
  },
  LargestNode: {
    meaning: 'Requests were lowered so that the pod fits the largest node it may run on, beside the daemons.',
    cure: 'Add or uncordon a larger node that the pod may run on, or spread the load over more replicas.',
  },
  ResourceQuota: {
    meaning:
      'Growth was held back so that every replica, and the extra pods of a rollout, fit a ResourceQuota.',
    cure: 'Raise the quota, or free some of it.',
  },
  HeldForHpa: {
    meaning:
      'The resource is left alone: a HorizontalPodAutoscaler scales on its utilisation, so a new request would change the number of replicas.',
    cure: 'Scale on `averageValue` or another metric, or annotate the VPA with `snug.vpa/ignore-hpa: "true"`.',
  },
  StartupBoost: { meaning: 'The CPU request is raised until the pod has started.' },
  MaxAllowedBoost: {
    meaning: "The boosted CPU request was lowered to the webhook's `--max-allowed-cpu-boost`.",
  },
} satisfies ReasonTable;
