apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalers.autoscaling.k8s.io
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
    kind: VerticalPodAutoscaler
    listKind: VerticalPodAutoscalerList
    plural: verticalpodautoscalers
    singular: verticalpodautoscaler
    shortNames: [vpa]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .spec.updatePolicy.updateMode
        - name: CPU
          type: string
          jsonPath: .status.recommendation.containerRecommendations[0].target.cpu
        - name: Mem
          type: string
          jsonPath: .status.recommendation.containerRecommendations[0].target.memory
        - name: Provided
          type: string
          jsonPath: .status.conditions[?(@.type=='RecommendationProvided')].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: MinReplicas
          type: integer
          priority: 1
          jsonPath: .spec.updatePolicy.minReplicas
        - name: OOMSeconds
          type: integer
          priority: 1
          jsonPath: .spec.updatePolicy.evictAfterOOMSeconds
        - name: LowConfidence
          type: string
          priority: 1
          jsonPath: .status.conditions[?(@.type=='LowConfidence')].status
        - name: Reason
          type: string
          priority: 1
          jsonPath: .status.conditions[?(@.type=='Settled')].reason
        - name: Message
          type: string
          priority: 1
          jsonPath: .status.conditions[?(@.type=='Settled')].message
      schema:
        openAPIV3Schema:
          type: object
          description: Sizes the CPU and memory requests of one workload's pods from what they use.
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: Which workload to size, within what bounds, and how far to go to apply the result.
              required: [targetRef]
              properties:
                targetRef:
                  type: object
                  description: The workload, in this namespace. It may be any controller in its pods' chain of owners.
                  x-kubernetes-map-type: atomic
                  required: [kind, name]
                  properties:
                    apiVersion:
                      type: string
                      description: Such as apps/v1. Its group tells kinds of the same name apart.
                    kind:
                      type: string
                      description: Such as Deployment.
                    name:
                      type: string
                      description: The workload's name.
                updatePolicy:
                  type: object
                  description: When a recommendation reaches the pods. Left out, it means mode Recreate.
                  properties:
                    updateMode:
                      type: string
                      description: >-
                        Off only recommends. Initial sizes pods as they are created, as all the modes below do.
                        Recreate evicts running pods that have drifted. InPlaceOrRecreate resizes them where
                        they run, and evicts if that cannot be done. InPlace resizes and never evicts (feature
                        gate InPlace). Auto is a deprecated name for Recreate.
                      enum: ["Off", Initial, Recreate, InPlaceOrRecreate, InPlace, Auto]
                    minReplicas:
                      type: integer
                      format: int32
                      description: >-
                        Live pods that the workload must have before one is disrupted. Left out, the updater's
                        --min-replicas applies, which is 2. Set 1 to let a single replica be evicted.
                    evictionRequirements:
                      type: array
                      description: Allows updates in some directions only. A container has to meet every entry.
                      items:
                        type: object
                        required: [resources, changeRequirement]
                        properties:
                          resources:
                            type: array
                            description: cpu, memory or both. One that moves the stated way meets the entry.
                            items: {type: string}
                          changeRequirement:
                            type: string
                            description: Where the target has to lie. A target equal to the request meets neither.
                            enum: [TargetHigherThanRequests, TargetLowerThanRequests]
                    evictAfterOOMSeconds:
                      type: integer
                      format: int32
                      minimum: 1
                      description: >-
                        A container that is OOM-killed after a shorter run than this makes its pod due for
                        update at once. It is not a delay. Feature gate PerVPAConfig.
                resourcePolicy:
                  type: object
                  description: Bounds and settings for the recommendation.
                  properties:
                    containerPolicies:
                      type: array
                      description: >-
                        A container follows the entry with its name, or else the entry named "*". Entries are
                        not merged.
                      items:
                        type: object
                        properties:
                          containerName:
                            type: string
                            description: A container's name, or "*" for those that have no entry of their own.
                          mode:
                            type: string
                            description: Off leaves the container as it is. The default is Auto.
                            enum: [Auto, "Off"]
                          minAllowed:
                            type: object
                            description: The least that may be recommended, by resource.
                            additionalProperties: &quantity
                              x-kubernetes-int-or-string: true
                              anyOf: &integerOrString
                                - type: integer
                                - type: string
                              pattern: &quantityPattern ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          maxAllowed:
                            type: object
                            description: The most that may be recommended, by resource.
                            additionalProperties: *quantity
                          controlledResources:
                            type: array
                            description: The resources to size, of cpu and memory. Left out, it means both.
                            items: {type: string}
                          controlledValues:
                            type: string
                            description: >-
                              RequestsAndLimits, the default, moves each limit in proportion to its request.
                              RequestsOnly keeps the limits, and the requests then stop at them.
                            enum: [RequestsAndLimits, RequestsOnly]
                          oomBumpUpRatio:
                            x-kubernetes-int-or-string: true
                            anyOf: *integerOrString
                            pattern: *quantityPattern
                            description: >-
                              What memory is multiplied by after an OOM kill, in quotes, such as "1.5". Feature
                              gate PerVPAConfig.
                          oomMinBumpUp:
                            x-kubernetes-int-or-string: true
                            anyOf: *integerOrString
                            pattern: *quantityPattern
                            description: The least that an OOM kill adds to memory. Feature gate PerVPAConfig.
                          memoryAggregationIntervalSeconds:
                            type: integer
                            format: int32
                            minimum: 1
                            description: Memory is judged by its peak in each window this long. Feature gate PerVPAConfig.
                          memoryAggregationIntervalCount:
                            type: integer
                            format: int64
                            minimum: 1
                            description: How many such windows the memory history spans. Feature gate PerVPAConfig.
                          startupBoost: &startupBoost
                            type: object
                            description: >-
                              Extra CPU while a container starts, taken back in place, in every update mode. A
                              container policy's boost replaces the VPA's. Feature gate CPUStartupBoost.
                            properties:
                              cpu:
                                type: object
                                description: Starts from the recommended request, or the pod's own while there is none.
                                required: [type]
                                x-kubernetes-validations:
                                  - rule: has(self.factor) == (self.type == 'Factor')
                                    message: type Factor needs a factor, and no other type takes one
                                  - rule: has(self.quantity) == (self.type == 'Quantity')
                                    message: type Quantity needs a quantity, and no other type takes one
                                properties:
                                  type:
                                    type: string
                                    description: Which of the two fields gives the boost.
                                    enum: [Factor, Quantity]
                                  factor:
                                    type: integer
                                    format: int32
                                    description: The request is multiplied by this.
                                  quantity:
                                    x-kubernetes-int-or-string: true
                                    anyOf: *integerOrString
                                    pattern: *quantityPattern
                                    description: This is added to the request.
                                  durationSeconds:
                                    type: integer
                                    format: int32
                                    description: How long the boost stays once the pod is Ready. The default is 0.
                recommenders:
                  type: array
                  description: The one recommender that serves this VPA. Left out, it is the one named default.
                  items:
                    type: object
                    required: [name]
                    properties:
                      name:
                        type: string
                        description: That recommender's --recommender-name.
                startupBoost: *startupBoost
            status:
              type: object
              description: The recommendation, and what is being done about it.
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                  minimum: 0
                  description: The generation of the spec that the recommendation was made for.
                targetName:
                  type: string
                  description: The workload that the recommendation was made for. It is applied to no other.
                recommendation:
                  type: object
                  description: Empty until there is usage to go by.
                  properties:
                    containerRecommendations: &containerRecommendations
                      type: array
                      description: One entry for each sized container, in order of name.
                      items:
                        type: object
                        required: [target]
                        properties:
                          containerName:
                            type: string
                            description: The container that the figures are for.
                          target:
                            type: object
                            description: The requests to set, within minAllowed and maxAllowed.
                            additionalProperties: *quantity
                          lowerBound:
                            type: object
                            description: A request below this makes its pod due for update.
                            additionalProperties: *quantity
                          upperBound:
                            type: object
                            description: A request above this makes its pod due for update.
                            additionalProperties: *quantity
                          uncappedTarget:
                            type: object
                            description: What the target would be without minAllowed and maxAllowed. Never applied.
                            additionalProperties: *quantity
                nodeGroups:
                  type: object
                  description: >-
                    For a DaemonSet with the annotation snug.vpa/size-by-node-label: the figures that stand in
                    for the recommendation on each group of nodes.
                  properties:
                    label:
                      type: string
                      description: The node label whose values make the groups.
                    groups:
                      type: array
                      description: One entry for each value that has usage, in order of value.
                      items:
                        type: object
                        properties:
                          value:
                            type: string
                            description: The label's value on the group's nodes.
                          containerRecommendations: *containerRecommendations
                conditions:
                  type: array
                  description: >-
                    RecommendationProvided says whether there are figures. Settled says whether the pods have
                    them, and if not, what the updater is doing or waiting for.
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        description: True or False.
                      reason:
                        type: string
                        description: The cause in one word, for scripts and alerts.
                      message:
                        type: string
                        description: The cause for people, with its figures.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                      observedGeneration:
                        type: integer
                        format: int64
                        minimum: 0
                        description: The generation of the spec that the condition refers to.
    # An older cluster may still list this under status.storedVersions, and then refuses a CRD without it.
    - name: v1beta2
      served: false
      storage: false
      deprecated: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
