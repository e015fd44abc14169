apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalercheckpoints.autoscaling.k8s.io
  annotations:
    # The API server asks for this on every group under k8s.io.
    api-approved.kubernetes.io: https://github.com/kubernetes/kubernetes/pull/63797
    # Deleting a CRD deletes every object of its kind, so GitOps tools must leave it.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscalerCheckpoint
    listKind: VerticalPodAutoscalerCheckpointList
    plural: verticalpodautoscalercheckpoints
    singular: verticalpodautoscalercheckpoint
    shortNames: [vpacheckpoint]
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: One container's usage history, saved so that the recommender can restart without losing it.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: Whose history this is.
              properties:
                vpaObjectName:
                  type: string
                  description: A VerticalPodAutoscaler in this namespace.
                containerName:
                  type: string
                  description: A container of that autoscaler's workload.
            status:
              type: object
              description: The history.
              properties:
                version:
                  type: string
                  description: The format of the histograms. Only v3 is loaded.
                lastUpdateTime:
                  type: string
                  format: date-time
                  nullable: true
                  description: When this was saved.
                firstSampleStart:
                  type: string
                  format: date-time
                  nullable: true
                  description: The time of the oldest CPU sample.
                lastSampleStart:
                  type: string
                  format: date-time
                  nullable: true
                  description: The time of the newest CPU sample.
                totalSamplesCount:
                  type: integer
                  description: How many CPU samples went in.
                cpuHistogram:
                  type: object
                  description: CPU samples, the older ones weighing less.
                  properties: &histogramFields
                    referenceTimestamp:
                      type: string
                      format: date-time
                      nullable: true
                      description: A sample taken at this time has its plain weight.
                    bucketWeights:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: Weight by bucket number, scaled so that the heaviest is 10000.
                    totalWeight:
                      type: number
                      description: The sum of the weights before that scaling.
                memoryHistogram:
                  type: object
                  description: Memory peaks, the older ones weighing less.
                  properties: *histogramFields
    # An older cluster may still list this under status.storedVersions, and then refuses a CRD without it.
    - name: v1beta2
      served: false
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
